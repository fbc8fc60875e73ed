// www/ to dist/tutorial/. The site is built from dist/, as any user of the package would be.
import { copyFileSync, existsSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { build } from "esbuild";
import { Failure, inRoot, root } from "../shell.js";

export const siteFolder = inRoot("dist", "tutorial");

/** The files of www/lessons/ in order, each with the name in its link. */
export function lessonFiles() {
  const names = readdirSync(inRoot("www", "lessons")).filter((name) => /^\d+-.+\.ts$/.test(name));
  return names
    .sort()
    .map((name) => ({ id: name.replace(/^\d+-|\.ts$/g, ""), path: inRoot("www", "lessons", name) }));
}

/** @type {import("esbuild").Plugin} */
const allLessons = {
  name: "all-lessons",
  setup(build) {
    build.onResolve({ filter: /^all-lessons$/ }, ({ path }) => ({ path, namespace: "list" }));
    build.onLoad({ filter: /./, namespace: "list" }, () => {
      const files = lessonFiles();
      const imports = files.map(({ path }, at) => `import lesson${at} from ${JSON.stringify(path)};`);
      const items = files.map(({ id }, at) => `{ ...lesson${at}, id: ${JSON.stringify(id)} }`);
      return { contents: `${imports.join("\n")}\nexport default [${items}];`, resolveDir: root };
    });
  },
};

/** @satisfies {import("esbuild").BuildOptions} */
export const siteOptions = {
  absWorkingDir: root,
  bundle: true,
  target: "es2022",
  // In place of www/tsconfig.json, whose paths lead to the package's source.
  tsconfigRaw: { compilerOptions: { jsx: "react-jsx", jsxImportSource: "preact" } },
  plugins: [allLessons],
};

/**
 * The notices of the packages that the site holds.
 * @param {string[]} inputs
 */
function licences(inputs) {
  const folders = new Set(
    inputs.flatMap((path) => path.match(/^.*node_modules\/(@[^/]+\/)?[^/]+/)?.[0] ?? []),
  );
  const notices = [".", ...[...folders].sort()].map((folder) => {
    const { name, license } = JSON.parse(readFileSync(inRoot(folder, "package.json"), "utf8"));
    const file = readdirSync(inRoot(folder)).find((file) => /^licen[cs]e/i.test(file));
    const text = file ? readFileSync(inRoot(folder, file), "utf8").trim() : `Licence: ${license}`;
    return `${name}\n${"=".repeat(name.length)}\n\n${text}\n`;
  });
  return notices.join("\n\n");
}

/** Each www/engines/NAME.ts exports an `open`, and is fetched only by the lessons that name it. */
function engines() {
  const folder = inRoot("www", "engines");
  const names = existsSync(folder) ? readdirSync(folder) : [];
  return names.map((name) => ({ in: join(folder, name), out: `engine-${name.replace(/\.ts$/, "")}` }));
}

export async function buildSite() {
  rmSync(siteFolder, { recursive: true, force: true });
  const common = { ...siteOptions, outdir: siteFolder, minify: true };
  const results = await Promise.all([
    build({
      ...common,
      metafile: true,
      entryPoints: { site: "www/main.ts" },
      format: "iife",
      loader: { ".woff2": "file" },
      // www/script/run.ts starts a worker from this function's text.
      banner: { js: "(function brinkTutorial() {" },
      footer: { js: "})();" },
    }),
    build({ ...common, metafile: true, entryPoints: engines(), format: "esm" }),
  ]).catch((error) => {
    throw error.errors ? new Failure("bundling the tutorial failed") : error;
  });
  const inputs = results.flatMap(({ metafile }) => Object.keys(metafile.inputs));
  writeFileSync(join(siteFolder, "licences.txt"), licences(inputs));
  copyFileSync(inRoot("www", "index.html"), join(siteFolder, "index.html"));
}
