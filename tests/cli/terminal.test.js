// The prompt on a pseudo-terminal, which `script` provides.
import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import { readFileSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { temporaryFolder } from "../support/process.js";
import { RUNTIMES, start } from "./program.js";

const [CTRL_C, CTRL_D, UP] = ["\x03", "\x04", "\x1b[A"];

const folder = temporaryFolder();
const hasScript = spawnSync("sh", ["-c", "command -v script"]).status === 0;

async function terminal(t, command, history = join(folder, crypto.randomUUID())) {
  assert.ok(hasScript, "these tests need `script` on PATH: install util-linux (bsdutils on Debian)");
  const line = `stty cols 120 rows 40; exec ${command.map((word) => `'${word}'`).join(" ")}`;
  const args = process.platform === "darwin" ? ["/dev/null", "sh", "-c", line] : ["-ec", line, "/dev/null"];
  const { child, done, expect } = start(["script", "-q", ...args], {
    BRINK_HISTFILE: history,
    TERM: "xterm",
  });
  t.after(() => child.kill("SIGKILL"));
  await expect(/brink> /);
  const type = (keys, pattern) => {
    child.stdin.write(keys);
    return expect(pattern);
  };
  const leave = async (keys) => {
    child.stdin.write(keys);
    assert.equal((await done).status, 0);
  };
  return { type, leave, history };
}

for (const [name, command] of Object.entries(RUNTIMES)) {
  test(`${name}: the prompt completes, hints, formats and runs a paste in order`, async (t) => {
    const { type, leave } = await terminal(t, command);
    await type("hincrbyf", / key field increment.*f/);
    await type("\t", /loat.* key field increment/);
    await type(" h f 1.5\r", /"1\.5"\r\n.*brink> /);
    await type("multi\rincr n\r", /QUEUED\r\n.*brink\(TX\)> /s);
    await type("select 2\rexec\r", /1\) \(integer\) 1\r\n2\) OK\r\n.*brink\[2\]> /);
    await type('get "a\r', /the closing " is missing.*> /s);
    await leave(CTRL_D);
  });

  test(`${name}: Ctrl-C cancels a line, a wait and a subscription, and keeps the data`, async (t) => {
    const { type, leave } = await terminal(t, command);
    await type("select 1\rrpush kept a\r", /\(integer\) 1.*brink\[1\]> /s);
    await type("del kept", /p.*t/);
    await type(CTRL_C, /\^C.*> /s);
    await type("blpop jobs 0\r", /\n/);
    await type(CTRL_C, /\^C.*brink\[1\]> /s);
    await type("subscribe news\r", /"subscribe".*\(listening\)> /s);
    await type(CTRL_C, /\^C.*brink\[1\]> /s);
    await type("rpush jobs a\rexists jobs kept\r", /\(integer\) 2.*> /s);
    await leave("quit\r");
  });

  test(`${name}: history lasts between runs, is private, and holds no password`, async (t) => {
    const first = await terminal(t, command);
    await first.type("incrby n 7\r", /\(integer\) 7.*> /s);
    await first.type("AUTH hunter2\r", /\(error\).*> /s);
    await first.type(`${UP}\r`, /\(integer\) 14.*> /s);
    await first.leave(CTRL_D);
    assert.equal(readFileSync(first.history, "utf8"), "incrby n 7\nincrby n 7\n");
    assert.equal(statSync(first.history).mode & 0o777, 0o600);

    const second = await terminal(t, command, first.history);
    await second.type(`${UP}\r`, /\(integer\) 7.*> /s);
    await second.leave(CTRL_D);
  });
}

test("a history file that others could read is closed to them, and trimmed", async (t) => {
  const history = join(folder, "open");
  writeFileSync(history, "PING\n".repeat(1500), { mode: 0o644 });
  await (await terminal(t, RUNTIMES.node, history)).leave(CTRL_D);
  assert.equal(statSync(history).mode & 0o777, 0o600);
  assert.equal(readFileSync(history, "utf8"), "PING\n".repeat(1000));
});

test("the prompt works where its history cannot be saved", async (t) => {
  const { type, leave } = await terminal(t, RUNTIMES.node, join(folder, "missing/history"));
  await type("incr n\r", /\(integer\) 1.*> /s);
  await leave(CTRL_D);
});
