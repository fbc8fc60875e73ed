// js/entries/ to dist/.
import { copyFileSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { build } from "esbuild";
import { Failure, inRoot, root } from "../shell.js";
import { dependencies, entries, globalScript } from "./manifest.js";
import { settings } from "./settings.js";

/**
 * Workers and edge functions cannot compile bytes, so their own bundlers must see the import of the module.
 * @type {import("esbuild").Plugin}
 */
const keepWasmImports = {
  name: "keep-wasm-imports",
  setup(build) {
    build.onResolve({ filter: /\.wasm(\?module)?$/ }, ({ path }) => ({
      path: `.${path.slice(path.lastIndexOf("/"))}`,
      external: true,
    }));
  },
};

/** No chunk has side effects, and users' bundlers warn of each import that is there only for those. */
function dropBareImports() {
  for (const name of readdirSync(inRoot("dist")).filter((name) => name.endsWith(".js"))) {
    const path = inRoot("dist", name);
    writeFileSync(path, readFileSync(path, "utf8").replace(/^import "\.\/chunk-\w+\.js";\n/gm, ""));
  }
}

export async function bundle() {
  rmSync(inRoot("dist"), { recursive: true, force: true });
  const common = { absWorkingDir: root, bundle: true, target: "es2022", minifySyntax: true };
  await Promise.all([
    build({
      ...common,
      entryPoints: entries,
      outdir: "dist",
      format: "esm",
      platform: "neutral",
      splitting: true,
      external: ["node:*", "cloudflare:*", ...dependencies],
      plugins: [keepWasmImports],
    }),
    build({
      ...common,
      entryPoints: ["js/entries/browser.ts"],
      outfile: globalScript,
      format: "iife",
      globalName: "brinkdb",
      minify: true,
    }),
  ]).catch((error) => {
    // esbuild has already printed the errors that it found in the source.
    throw error.errors ? new Failure("bundling failed") : error;
  });
  dropBareImports();
  for (const name of Object.keys(settings.build))
    copyFileSync(inRoot("js", "generated", `${name}.wasm`), inRoot("dist", `${name}.wasm`));
}
