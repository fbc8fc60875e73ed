// The order of the folders, as docs/architecture.md lists them.
import assert from "node:assert/strict";
import { globSync, readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { test } from "node:test";
import { inRoot, root } from "../scripts/shell.js";

const page = readFileSync(inRoot("docs", "architecture.md"), "utf8");
const folderOf = (path) => path.split("/").slice(0, 2).join("/");

/** Each import that leads from a folder to a later one, or that the page's table does not cover. */
function upwards(top, pattern, importsOf) {
  const order = Array.from(page.matchAll(new RegExp(`^\\| \`(${top}/\\w+)/\``, "gm")), (match) => match[1]);
  const files = globSync(pattern, { cwd: root }).filter((file) => !file.startsWith("js/generated/"));
  assert.ok(files.length > 100);
  return files.flatMap((file) => {
    const own = order.indexOf(folderOf(file));
    if (own < 0) return [`${file} is in no listed folder`];
    const targets = importsOf(file, readFileSync(inRoot(file), "utf8")).map(folderOf);
    return targets.filter((target) => order.indexOf(target) > own).map((target) => `${file} uses ${target}`);
  });
}

test("each folder of the engine uses only those before it", () => {
  const importsOf = (_, text) => Array.from(text.matchAll(/crate::(\w+)/g), (match) => `src/${match[1]}`);
  assert.deepEqual(upwards("src", "src/*/**/*.rs", importsOf), []);
});

test("each folder of the package uses only those before it", () => {
  const importsOf = (file, text) =>
    Array.from(text.matchAll(/ from "(\.[^"]+)"/g), (match) => join(dirname(file), match[1]));
  assert.deepEqual(upwards("js", "js/*/**/*.ts", importsOf), []);
});
