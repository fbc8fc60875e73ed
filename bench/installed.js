// The package as a user's project sees it.
import { createRequire } from "node:module";
import { join } from "node:path";
import { fileURLToPath, pathToFileURL } from "node:url";

export const project = process.env.BRINK_INSTALLED_IN ?? fileURLToPath(new URL("..", import.meta.url));

export function resolve(specifier) {
  return createRequire(join(project, "index.js")).resolve(specifier);
}

export function load(specifier) {
  return import(pathToFileURL(resolve(specifier)).href);
}
