import assert from "node:assert/strict";
import { mkdirSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { inRoot } from "../scripts/shell.js";
import { run, temporaryFolder } from "./support/process.js";

process.env.XDG_CACHE_HOME = temporaryFolder();
const { cached } = await import("../scripts/setup/cache.js");

const installing = (text) => (prefix) => {
  mkdirSync(join(prefix, "bin"), { recursive: true });
  writeFileSync(join(prefix, "bin", "tool"), text);
};
const toolIn = (bin) => readFileSync(join(bin, "tool"), "utf8");

test("a tool is installed once", () => {
  cached("once", installing("first"));
  assert.equal(toolIn(cached("once", installing("second"))), "first");
});

test("an install that was killed half way is not used", async () => {
  const script = `
    import { mkdirSync } from "node:fs";
    import { cached } from "./scripts/setup/cache.js";
    cached("killed", (prefix) => {
      mkdirSync(prefix + "/bin", { recursive: true });
      process.kill(process.pid, "SIGKILL");
    });`;
  await assert.rejects(
    run("node", ["--input-type=module", "-e", script], { cwd: inRoot() }),
    /installing killed/,
  );
  assert.equal(toolIn(cached("killed", installing("whole"))), "whole");
});

test("of two installs at once, both use the first to finish and the other is removed", () => {
  const bin = cached("raced", (prefix) => {
    installing("slow")(prefix);
    cached("raced", installing("quick"));
  });
  assert.equal(toolIn(bin), "quick");
  assert.equal(readdirSync(join(bin, "..", "..")).filter((name) => name.startsWith("raced_")).length, 1);
});

test("with no way to get a tool, the build says what to install", async () => {
  const env = { PATH: temporaryFolder(), XDG_CACHE_HOME: temporaryFolder() };
  const build = run(process.execPath, [inRoot("scripts/run.js"), "build"], { env });
  await assert.rejects(build, /install Node 22\.19 or later/);
});
