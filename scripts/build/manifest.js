// package.json is the one list of entries: each `dist/NAME.js` in `exports` or `bin` is js/entries/NAME.ts.
import { readFileSync } from "node:fs";
import { inRoot } from "../shell.js";

const manifest = JSON.parse(readFileSync(inRoot("package.json"), "utf8"));

/**
 * @param {unknown} value
 * @returns {string[]}
 */
function paths(value) {
  return typeof value === "string" ? [value] : Object.values(value ?? {}).flatMap(paths);
}

const published = [...new Set(paths([manifest.exports, manifest.bin]))];

export const entries = published
  .filter((path) => path.endsWith(".js"))
  .map((path) => path.replace(/^(\.\/)?dist\/(.+)\.js$/, "js/entries/$2.ts"));

export const typeEntries = published.filter((path) => path.endsWith(".d.ts"));

/** The build for a plain script tag. @type {string} */
export const globalScript = manifest.unpkg;

/** Installed beside the package, so never bundled into it. */
export const dependencies = Object.keys({ ...manifest.dependencies, ...manifest.peerDependencies });
