// The wrappers and the Hono middleware, in each runtime's own server.
import assert from "node:assert/strict";
import { once } from "node:events";
import { after, before, describe, test } from "node:test";
import { inRoot, root } from "../../scripts/shell.js";
import { prepare } from "../stores/cloudflare/workerd.js";
import { DENO_ENV } from "../stores/deno/run.js";
import { serve } from "../support/process.js";

const file = (name) => inRoot("tests/middleware/runtimes", name);

const RUNTIMES = {
  Deno: () =>
    serve("deno", ["run", "--no-lock", "--no-prompt", "--allow-net=127.0.0.1", file("deno.js")], {
      cwd: root,
      env: DENO_ENV,
    }),
  Bun: () => serve("bun", ["--no-install", file("bun.js")], { cwd: root }),
  async workerd() {
    const { urls, kill } = await (await prepare(file("worker.js"), {}))();
    return { url: urls[0], stop: kill };
  },
};

for (const [runtime, start] of Object.entries(RUNTIMES)) {
  describe(runtime, () => {
    let server;
    before(async () => {
      server = await start();
    });
    after(() => server.stop());

    for (const [layer, base] of Object.entries({ wrappers: "", Hono: "/hono" })) {
      const send = (path, headers) => fetch(server.url + base + path, { headers, redirect: "manual" });

      test(`${layer}: the address is the connection's, whatever the headers say`, async () => {
        const response = await send("/", { "CF-Connecting-IP": "192.0.2.1", "X-Forwarded-For": "192.0.2.1" });
        assert.equal((await response.json()).key, "127.0.0.1");
      });

      test(`${layer}: a login and a logout work, through responses with immutable headers`, async () => {
        assert.match((await send("/redirect")).headers.get("ratelimit"), /^"site";r=\d+;t=3600$/);
        const login = await send("/login");
        assert.deepEqual([login.status, login.headers.get("location")], [303, `${server.url}/`]);
        const cookie = login.headers.getSetCookie()[0].split(";")[0];
        assert.equal((await (await send("/", { cookie })).json()).user, "ada");
        assert.equal((await send("/logout", { cookie })).status, 204);
        assert.equal((await (await send("/", { cookie })).json()).user, null);
      });

      test(`${layer}: a body keeps its type, and a stream flows`, async () => {
        const page = await send("/text");
        assert.match(page.headers.get("content-type"), /^text\/html/);
        assert.equal(await page.text(), "<p>");
        const { headers, body } = await send("/stream");
        assert.ok(headers.has("set-cookie") && headers.has("ratelimit"));
        const reader = body.pipeThrough(new TextDecoderStream()).getReader();
        assert.equal((await reader.read()).value, "first");
        await reader.cancel();
      });

      test(`${layer}: a WebSocket opens`, async () => {
        const socket = new WebSocket(`${server.url.replace("http", "ws")}${base}/socket`);
        assert.equal((await once(socket, "message"))[0].data, "hello");
        socket.close();
      });
    }
  });
}
