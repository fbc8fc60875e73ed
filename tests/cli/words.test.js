// The parts of the prompt that need no terminal.
import assert from "node:assert/strict";
import { test } from "node:test";
import { build } from "esbuild";
import { complete, hint } from "../../js/cli/assist.ts";
import { formatted, quoted } from "../../js/cli/format.ts";
import { help, TOPICS } from "../../js/cli/help.ts";
import { holdsPassword } from "../../js/cli/history.ts";
import { split, toBytes, wordsOf } from "../../js/cli/split.ts";
import { remaining } from "../../js/cli/syntax.ts";
import { root } from "../../scripts/shell.js";

test("a quoted string of every byte splits back into the same bytes", () => {
  const bytes = Uint8Array.from({ length: 256 }, (_, byte) => byte);
  assert.deepEqual(split(toBytes(quoted(bytes))), [bytes]);
});

test("a line with bad quotes is refused with the cause", () => {
  assert.throws(() => split(toBytes('SET a "b')), /the closing " is missing/);
  assert.throws(() => split(toBytes("SET a 'b\\'")), /the closing ' is missing/);
  assert.throws(() => split(toBytes('SET a "b"c')), /a space must follow the closing "/);
});

test("an error cannot send control characters to the terminal", () => {
  assert.equal(formatted({ type: "error", bytes: toBytes("ERR \x1b[2J é") }), "(error) ERR \\x1b[2J é");
});

test("completion finds commands, keywords and help topics, in the case typed", () => {
  assert.deepEqual(complete("hgeta"), [["hgetall"], "hgeta"]);
  assert.deepEqual(complete("  HGETA"), [["HGETALL"], "HGETA"]);
  assert.deepEqual(complete("set a b ke"), [["keepttl"], "ke"]);
  assert.deepEqual(complete("set a b ex 10 ke"), [[], "ke"]);
  assert.deepEqual(complete("help @hy"), [["@hyperloglog"], "@hy"]);
  assert.deepEqual(complete("help pfm"), [["pfmerge"], "pfm"]);
  assert.deepEqual(complete('set "a ge'), [[], "ge"]);
});

test("a hint shows the arguments that are left", () => {
  assert.equal(hint("hset"), " key field value [field value ...]");
  assert.equal(hint('HSET "a key" '), "field value [field value ...]");
  assert.equal(hint("hset k f v g"), " value [field value ...]");
  assert.match(hint("set k v ex "), /^seconds \[NX\|XX/);
  for (const line of ["", "get k", "nonsense", 'set "open']) assert.equal(hint(line), "");
});

test("hints follow choices, nested options and options that come first", () => {
  const left = (syntax, line) => remaining(syntax, wordsOf(line)).join(" ");
  assert.equal(
    left("key [NX|XX] [CH] score member [score member ...]", "k ch"),
    "[NX|XX] score member [score member ...]",
  );
  assert.equal(left("key [NX|XX] [CH] score member [score member ...]", "k 1"), "member [score member ...]");
  assert.equal(left("key LEFT|RIGHT [COUNT count]", "k left count"), "count");
  assert.equal(left("key BYRADIUS radius|BYBOX width height [ASC]", "k byradius 1"), "[ASC]");
  assert.equal(left("[TYPE NORMAL|PUBSUB] [ID id]", "type pubsub"), "[ID id]");
  assert.equal(left("key [GET pattern] ... [ALPHA]", "k get a get"), "pattern [GET pattern]... [ALPHA]");
  assert.equal(left("key [WEIGHTS weight ...] [MAX]", "k weights 1 2"), "[weight ...] [MAX]");
  assert.equal(left("key [[IDLE time] start end]", "k -"), "end");
  assert.equal(left("key [count [WITHVALUES]]", "k 3"), "[WITHVALUES]");
  assert.equal(left("key <BYRADIUS radius|BYBOX width height> [ASC]", "k bybox 1"), "height [ASC]");
});

test("every command has help, and its example can be typed with hints on", () => {
  for (const { name, summary, example } of TOPICS) {
    assert.ok(summary !== "" && help(name.toLowerCase().split(" ")).includes(summary), name);
    for (let end = 0; end <= example.length; end++) assert.match(hint(example.slice(0, end)), /^[ -~]*$/);
  }
});

test("lines that hold a password are recognised however they are typed", () => {
  const secret = [
    "AUTH pw",
    '  "auth" "pw',
    "hello 3 Auth default pw",
    "config  set maxmemory 1 requirepass pw",
  ];
  assert.deepEqual(secret.filter(holdsPassword), secret);
  assert.deepEqual(["GET auth", "SET author x", "HELLO 3"].filter(holdsPassword), []);
});

test("the session, completion and formatting bundle for a browser", async () => {
  const entryPoints = ["session", "assist", "format"].map((name) => `js/cli/${name}.ts`);
  const options = { absWorkingDir: root, bundle: true, platform: "browser", write: false, outdir: "out" };
  assert.equal((await build({ ...options, entryPoints })).outputFiles.length, 3);
});
