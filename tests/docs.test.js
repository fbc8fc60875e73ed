import assert from "node:assert/strict";
import { existsSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { inRoot, root } from "../scripts/shell.js";
import { blocksOf, pages, parseModule, toModule } from "./support/examples.js";
import { run, temporaryFolder, writeFiles } from "./support/process.js";

/** Runs blocks in an empty folder from which the built package and the dev dependencies can be imported. */
async function runBlocks(name, blocks) {
  const folder = temporaryFolder();
  const file = `page/${name}.mjs`;
  writeFiles(folder, { [file]: toModule(blocks), "page/node_modules/.keep": "" });
  symlinkSync(inRoot("node_modules"), join(folder, "node_modules"));
  symlinkSync(root, join(folder, "page/node_modules/brinkdb"));
  await run("node", [file], { cwd: folder });
}

for (const { page, blocks } of pages()) {
  const unmarked = blocks.filter((block) => !block.test);
  if (unmarked.length > 0) test(`the examples of ${page} do what they say`, () => runBlocks(page, unmarked));

  for (const block of blocks.filter((block) => block.test)) {
    test(`the example at ${page}:${block.line} parses and names a test that exists`, () => {
      parseModule(block.code);
      assert.ok(existsSync(inRoot(block.test)), `${block.test} does not exist`);
    });
  }
}

const page = (...blocks) => blocksOf(blocks.map((code) => `Text.\n\n\`\`\`js\n${code}\n\`\`\`\n`).join(""));

test("a block sees the names of earlier blocks and may declare them again", () =>
  runBlocks(
    "sample",
    page(
      'import { sep } from "node:path";\nconst a = 1;',
      "[a, sep];\n// => [1, '/']",
      "const a = 2;\na; // => 2",
    ),
  ));

test("a wrong value fails at its line of the page", () =>
  assert.rejects(runBlocks("sample", page("1; // => 1", "1 + 1; // => 3")), /sample\.mjs:9\b/));

test("an import of a name that is not exported fails", () =>
  assert.rejects(
    runBlocks("sample", page('import { nothing } from "node:path";')),
    /nothing is not exported/,
  ));

test("a value that follows no expression is refused rather than ignored", () => {
  assert.throws(() => toModule(page("const a = 1; // => 1")), /does not follow an expression/);
});
