// examples/shop, on Node and in workerd.
import assert from "node:assert/strict";
import { test } from "node:test";
import { inRoot } from "../scripts/shell.js";
import { start } from "./cli/program.js";
import { prepare } from "./stores/cloudflare/workerd.js";
import { times, until } from "./stores/suite/assert.js";
import { temporaryFolder } from "./support/process.js";

const BROWSER = {
  Accept: "text/html",
  "User-Agent": "Mozilla/5.0 (X11; Linux x86_64; rv:128.0) Gecko/20100101 Firefox/128.0",
};

async function visit(url) {
  const login = async (user) => {
    const init = { method: "POST", body: new URLSearchParams({ user }), redirect: "manual" };
    const cookie = (await fetch(`${url}/login`, init)).headers.getSetCookie()[0].split(";")[0];
    return (path, method) => fetch(url + path, { method, headers: { ...BROWSER, cookie } });
  };
  const buy = async (send) => /mug: ([\w-]+)/.exec(await (await send("/buy/mug", "POST")).text())[1];

  const buyers = await Promise.all(times(5, (at) => login(`buyer ${at}`)));
  const outcomes = await Promise.all(buyers.map(buy));
  assert.deepEqual(outcomes.toSorted(), ["bought", "bought", "bought", "sold-out", "sold-out"]);

  const answers = await Promise.all(times(12, () => buyers[0]("/api/products")));
  const allowed = answers.filter(({ ok }) => ok);
  assert.deepEqual([allowed.length, (await allowed[0].json())[0].id], [10, "mug"]);

  assert.equal((await buyers[0]("/stats")).status, 403);
  const admin = await login("admin");
  await until(async () => (await (await admin("/stats?csv=pages")).text()).includes('"/",5,1'));
}

test("the shop sells, limits and counts on Node", async (t) => {
  const app = start(["node", "--import", inRoot("scripts/own-package.js"), inRoot("examples/shop/node.ts")], {
    PORT: "0",
    DATA: temporaryFolder(),
  });
  t.after(() => app.child.kill());
  await visit((await app.expect(/(http\S+)\n/))[1]);
});

test("the shop sells, limits and counts in workerd", async (t) => {
  const workerd = await (await prepare(inRoot("examples/shop/worker.ts"), { BRINK: "BrinkObject" }))();
  t.after(() => workerd.kill());
  await visit(workerd.urls[0]);
});
