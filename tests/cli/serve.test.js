import assert from "node:assert/strict";
import { once } from "node:events";
import { connect } from "node:net";
import { test } from "node:test";
import { RUNTIMES, runWith, start } from "./program.js";

async function serving(t, command, env) {
  const server = start([...command, "--port", "0"], env);
  t.after(() => server.child.kill("SIGKILL"));
  const [, port] = await server.expect(/listening on redis:\/\/127\.0\.0\.1:(\d+)\n/);
  const ask = async (input) => (await runWith(["redis-cli", "-h", "127.0.0.1", "-p", port], input)).stdout;
  return { ...server, port, ask };
}

for (const [name, command] of Object.entries(RUNTIMES)) {
  for (const signal of ["SIGINT", "SIGTERM"]) {
    test(`${name}: serve answers redis-cli, and stops on ${signal} while a client waits`, async (t) => {
      const { child, done, port, ask } = await serving(t, [...command, "serve"]);
      assert.equal(await ask("SET a 41\nINCR a\n"), "OK\n42\n");
      const client = connect(Number(port), "127.0.0.1");
      client.write("GET a\r\nBLPOP jobs 0\r\n");
      await once(client, "data");
      child.kill(signal);
      const [{ status, stderr }] = await Promise.all([done, once(client, "end")]);
      assert.deepEqual([status, stderr], [0, ""]);
    });
  }

  test(`${name}: a port in use is named`, async (t) => {
    const { port } = await serving(t, [...command, "serve"]);
    const { status, stderr } = await runWith([...command, "serve", "--port", port]);
    assert.deepEqual(
      [status, stderr],
      [1, `brinkdb: cannot listen on 127.0.0.1:${port}: the port is in use\n`],
    );
  });
}

const SERVE = [...RUNTIMES.node, "serve"];

test("the password comes from BRINK_PASSWORD, or else from --password", async (t) => {
  const env = { BRINK_PASSWORD: "one" };
  assert.match(await (await serving(t, SERVE, env)).ask("ECHO a\nAUTH one\nECHO b\n"), /^NOAUTH.*OK\nb\n$/s);
  const { ask } = await serving(t, [...SERVE, "--password", "two"], env);
  assert.match(await ask("AUTH one\nAUTH two\n"), /^WRONGPASS.*OK\n$/s);
});

test("an empty BRINK_PASSWORD is refused", async () => {
  const { status, stderr } = await runWith([...SERVE, "--port", "0"], "", { BRINK_PASSWORD: "" });
  assert.equal(status, 2);
  assert.match(stderr, /BRINK_PASSWORD is empty/);
});

test("--max-memory bounds the store", async (t) => {
  const { ask } = await serving(t, [...SERVE, "--max-memory", "1MB"]);
  assert.match(await ask("SETRANGE a 2000000 x\nSETRANGE a 9 x\n"), /^OOM.*\n10\n$/s);
});
