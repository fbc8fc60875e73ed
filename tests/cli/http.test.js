import assert from "node:assert/strict";
import { once } from "node:events";
import { get } from "node:http";
import { test } from "node:test";
import { Redis } from "@upstash/redis";
import { commands, limits, messages } from "../libraries/upstash/tour.js";
import { launchChromium } from "../support/chromium.js";
import { RUNTIMES, runWith, start } from "./program.js";

const token = "a-token";
const env = { BRINK_TOKEN: token };
const headers = { Authorization: `Bearer ${token}` };
const SERVE = ["serve", "--port", "0", "--http"];

async function serving(t, command = RUNTIMES.node) {
  const server = start([...command, ...SERVE, "0"], env);
  t.after(() => server.child.kill("SIGKILL"));
  const [, port, url] = await server.expect(
    /on redis:\/\/127\.0\.0\.1:(\d+) and (http:\/\/127\.0\.0\.1:\d+)\n/,
  );
  return { ...server, port, url };
}

async function statusOf(url, more) {
  const [response] = await once(get(url, { headers: { ...headers, ...more }, agent: false }), "response");
  return response.resume().statusCode;
}

for (const [name, command] of Object.entries(RUNTIMES)) {
  test(`${name}: --http serves Upstash's libraries on the same data, and stops while one listens`, async (t) => {
    const { child, done, port, url } = await serving(t, command);
    const redis = new Redis({ url, token, retry: false });
    for (const visit of [commands, messages, limits]) await visit(redis);
    assert.equal((await runWith(["redis-cli", "-h", "127.0.0.1", "-p", port], "GET n\n")).stdout, "3\n");

    const large = new Blob([new Uint8Array(11 * 1024 * 1024)]);
    for (const body of [large, large.stream()]) {
      const response = await fetch(`${url}/set/a`, { method: "POST", body, headers, duplex: "half" });
      assert.deepEqual([response.status, Object.keys(await response.json())], [413, ["error"]]);
    }

    const stream = await fetch(`${url}/subscribe/last`, { headers });
    child.kill("SIGTERM");
    assert.equal(await stream.text(), "data: subscribe,last,1\n\n");
    const { status, stderr } = await done;
    assert.deepEqual([status, stderr], [0, ""]);
  });
}

test("--http does not start without a token, or on a port that is bad or in use", async (t) => {
  const { port } = await serving(t);
  for (const [http, BRINK_TOKEN, status, message] of [
    ["0", undefined, 2, /needs a token in the environment variable BRINK_TOKEN/],
    ["0", "", 2, /needs a token/],
    ["0", "two words", 2, /BRINK_TOKEN must be printable/],
    ["web", token, 2, /--http must be a number/],
    [port, token, 1, /the port is in use/],
  ]) {
    const result = await runWith([...RUNTIMES.node, ...SERVE, http], "", { BRINK_TOKEN });
    assert.deepEqual([result.status, result.stdout], [status, ""]);
    assert.match(result.stderr, message);
  }
});

test("a web page cannot use it, even with the token", async (t) => {
  const { url } = await serving(t);
  assert.equal(await statusOf(`${url}/incr/n`, { Authorization: "Bearer wrong" }), 401);
  assert.equal(await statusOf(`${url}/incr/n`, { Origin: "http://site.test" }), 403);
  assert.equal(await statusOf(`${url}/incr/n`, { Host: "site.test" }), 403);
  assert.equal(await statusOf(`${url}/ping`, { Host: "localhost:1" }), 200);

  const browser = await launchChromium();
  t.after(() => browser.close());
  const page = await browser.newPage();
  await page.goto(url);
  assert.equal(
    await page.evaluate(async (headers) => (await fetch("/incr/n", { headers })).status, headers),
    403,
  );
  assert.equal(await new Redis({ url, token }).get("n"), null);
});
