// dist/types/: the declarations that the public entries reach, and no others.
import { cpSync, mkdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { dirname, join, relative } from "node:path";
import { inRoot, run } from "../shell.js";
import { typeEntries } from "./manifest.js";

const RELATIVE_IMPORT = /(?<=from |import |import\()"(\.[^"]*)\.[jt]s"/g;

/** Lets `Symbol.dispose` check in a project whose `lib` is older. */
const PREAMBLE = '/// <reference lib="esnext.disposable" />\n';

export function writeDeclarations() {
  const emitted = inRoot("target", "declarations");
  const shipped = inRoot("dist", "types");
  rmSync(emitted, { recursive: true, force: true });
  run("tsc", ["--project", "tsconfig.build.json", "--outDir", emitted]);
  cpSync(inRoot("js", "generated", "glue.d.ts"), join(emitted, "generated", "glue.d.ts"));

  const roots = typeEntries.map((path) => relative(shipped, inRoot(path)));
  const reached = new Set(roots);
  for (const file of reached) {
    const text = readFileSync(join(emitted, file), "utf8").replace(RELATIVE_IMPORT, (_, stem) => {
      reached.add(join(dirname(file), `${stem}.d.ts`));
      return `"${stem}.js"`;
    });
    mkdirSync(dirname(join(shipped, file)), { recursive: true });
    writeFileSync(join(shipped, file), roots.includes(file) ? PREAMBLE + text : text);
  }
}
