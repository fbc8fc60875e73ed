import assert from "node:assert/strict";
import { existsSync, mkdirSync, readdirSync, readFileSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { open } from "brinkdb";
import { FILLER, filesIn, newPath, serving, withStore } from "../stores/file/support.js";
import { RUNTIMES, runWith } from "./program.js";

const brinkdb = (...args) => runWith([...RUNTIMES.node, ...args]);
const limited = (blocks) => ["sh", "-c", `ulimit -f ${blocks}; exec "$@"`, "sh", ...RUNTIMES.node];
const keyIn = (dir) => withStore(dir, (store) => store.get("key"));

async function folderWith(value) {
  const dir = newPath();
  await withStore(dir, (store) => store.set("key", value));
  return dir;
}

async function assertFails(running, message, status = 1) {
  const outcome = await running;
  assert.match(outcome.stderr, message);
  assert.deepEqual([outcome.status, outcome.stdout], [status, ""]);
}

for (const [name, command] of Object.entries(RUNTIMES)) {
  test(`${name}: what the prompt writes is backed up and restored, with progress`, async () => {
    const [dir, file, copy] = [newPath(), newPath(), newPath()];
    const typed = await runWith(
      [...command, "--dir", dir],
      "SET key 41\nMULTI\nINCR key\nEXEC\nBLPOP no 0.01\n",
    );
    assert.deepEqual(typed, { status: 0, stdout: "OK\nOK\nQUEUED\n42\n\n", stderr: "" });
    const saved = await runWith([...command, "backup", "--dir", dir, file]);
    assert.deepEqual([saved.status, saved.stdout], [0, `Backed up 1 key to ${file}\n`]);
    assert.match(saved.stderr, /Reading the store: .*100%.*Writing the backup: /s);
    assert.equal(statSync(file).mode & 0o777, 0o600);
    const restored = await runWith([...command, "restore", "--dir", copy, file]);
    assert.deepEqual([restored.status, restored.stdout], [0, `Restored 1 key into ${copy}\n`]);
    assert.match(restored.stderr, /Restoring: .*100%/);
    assert.equal(await keyIn(copy), "42");
  });
}

test("a piped line that cannot be stored is named, and the rest run in the same database", async () => {
  const input = `SELECT 3\nSET key old\nSET key ${"x".repeat(50_000)}\nGET key\n`;
  const { status, stdout, stderr } = await runWith([...limited(20), "--dir", newPath()], input);
  assert.equal(status, 1);
  assert.match(stderr, /^brinkdb: line 3: STORAGE [^\n]*\n$/);
  assert.match(stdout, /^OK\nOK\nSTORAGE [^\n]*\n+old\n$/);
});

test("a folder is backed up whole while its server writes and compacts, but not restored into", async (t) => {
  const [dir, file] = [newPath(), newPath()];
  const client = await (await serving(t, RUNTIMES.node, dir)).connect();
  let count = 0;
  const write = () =>
    client.send([["MULTI"], ["INCR", "a"], ["SET", "pad", FILLER], ["INCR", "b"], ["EXEC"]]);
  for (let round = 0; round < 3; round++) {
    await write();
    const before = ++count;
    let outcome;
    void brinkdb("backup", "--dir", dir, file, "--force").then((done) => (outcome = done));
    for (; outcome === undefined; count++) await write();
    assert.equal(outcome.status, 0, outcome.stderr);
    const copy = open();
    await copy.restore(readFileSync(file));
    assert.equal(copy.get("a"), copy.get("b"));
    assert.ok(Number(copy.get("a")) >= before);
  }
  await assertFails(brinkdb("restore", "--dir", dir, file, "--force"), /has it open.*stop that first/);
});

test("neither a backup nor data is replaced without --force", async () => {
  const [dir, other, file] = [await folderWith("mine"), await folderWith("other"), newPath()];
  writeFileSync(file, "precious");
  await assertFails(brinkdb("backup", "--dir", dir, file), /exists; give --force/);
  assert.equal(readFileSync(file, "utf8"), "precious");
  await assertFails(
    brinkdb("backup", "--dir", dir, join(dir, "brink-0.log"), "--force"),
    /name that stores use/,
  );
  assert.equal((await brinkdb("backup", "--dir", dir, file, "--force")).status, 0);
  await assertFails(brinkdb("restore", "--dir", other, file), /holds 1 key; give --force/);
  assert.equal(await keyIn(other), "other");
  assert.equal((await brinkdb("restore", "--dir", other, file, "--force")).status, 0);
  assert.equal(await keyIn(other), "mine");
});

test("a mistyped folder or file is refused, and nothing is made", async () => {
  const [dir, file] = [newPath(), newPath()];
  await assertFails(brinkdb("backup", "--dir", dir, file), /no such folder/);
  await assertFails(brinkdb("restore", "--dir", dir, file), /no such file/);
  await assertFails(brinkdb("backup", dir, file), /backup --dir/, 2);
  mkdirSync(dir);
  await assertFails(brinkdb("backup", "--dir", dir, file), /holds no store/);
  assert.deepEqual([existsSync(file), readdirSync(dir)], [false, []]);
});

test("a backup that fails leaves the one before, and a damaged one leaves the data", async () => {
  const [dir, out] = [await folderWith(FILLER), newPath()];
  const file = join(out, "backup");
  mkdirSync(out);
  await brinkdb("backup", "--dir", dir, file);
  const before = filesIn(out);
  await assertFails(runWith([...limited(20), "backup", "--dir", dir, file, "--force"]), /too large/);
  assert.deepEqual(filesIn(out), before);
  writeFileSync(file, before.backup.subarray(0, -1));
  await assertFails(brinkdb("restore", "--dir", dir, file, "--force"), /damaged or incomplete/);
  assert.equal(await keyIn(dir), FILLER);
  writeFileSync(join(dir, "brink-1.snapshot"), "damaged");
  await assertFails(brinkdb("backup", "--dir", dir, file, "--force"), /CORRUPT/);
});
