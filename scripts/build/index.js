import { existsSync } from "node:fs";
import { bundle } from "./bundle.js";
import { writeDeclarations } from "./declarations.js";
import { buildSite } from "./site.js";
import { buildWasm } from "./wasm.js";

/**
 * Writes js/generated/, which the TypeScript source imports.
 * @param {import("./settings.js").Mode} mode
 */
export async function generate(mode) {
  await buildWasm(mode);
  const commands = new URL("commands.js", import.meta.url);
  if (existsSync(commands)) await (await import(commands.href)).generateCommands();
}

/**
 * Writes dist/, which is what the package ships.
 * @param {import("./settings.js").Mode} mode
 */
export async function build(mode) {
  await generate(mode);
  await bundle();
  await buildSite();
  if (mode !== "dev") writeDeclarations();
}
