import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { test } from "node:test";
import { readTable } from "../../scripts/build/commands.js";
import { PAGE, reference } from "../../scripts/build/reference.js";

test("the command reference matches the command table", () => {
  const isFresh = readFileSync(PAGE, "utf8") === reference(readTable().commands);
  assert.ok(isFresh, "docs/commands.md is stale; run `npm run format`");
});
