import { execFileSync } from "node:child_process";
import { mkdirSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { dependencies } from "../scripts/build/manifest.js";
import { temporaryFolder } from "../tests/support/process.js";

const here = (path) => fileURLToPath(new URL(path, import.meta.url));

/** Installs the packed package in a temporary folder, for `installed.js`, and gives that folder. */
export function installPacked() {
  const folder = temporaryFolder();
  const target = join(folder, "node_modules", "brinkdb");
  mkdirSync(target, { recursive: true });
  const pack = ["pack", "--ignore-scripts", "--silent", "--pack-destination", folder];
  const tarball = execFileSync("npm", pack, { cwd: here(".."), encoding: "utf8" })
    .trim()
    .split("\n")
    .at(-1);
  execFileSync("tar", ["-xzf", join(folder, tarball), "-C", target, "--strip-components=1"]);
  for (const name of dependencies)
    symlinkSync(here(`../node_modules/${name}`), join(folder, "node_modules", name));
  return folder;
}
