// www/ to dist/tutorial/. The site is built from dist/, as any user of the package would be.
import { copyFileSync, readdirSync, rmSync } from "node:fs";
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

export async function buildSite() {
  rmSync(siteFolder, { recursive: true, force: true });
  await build({
    ...siteOptions,
    entryPoints: { site: "www/main.tsx" },
    outdir: siteFolder,
    format: "iife",
    minify: true,
  }).catch((error) => {
    throw error.errors ? new Failure("bundling the tutorial failed") : error;
  });
  copyFileSync(inRoot("www", "index.html"), inRoot("dist", "tutorial", "index.html"));
}
