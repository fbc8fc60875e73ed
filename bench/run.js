// Runs each case of bench/suites/ in a process of its own, on the packed package, and prints a table.
// Arguments pick the cases whose name contains one of them. With --write the table goes into the docs.
import { execFileSync } from "node:child_process";
import { mkdirSync, readdirSync, readFileSync, symlinkSync, writeFileSync } from "node:fs";
import { cpus } from "node:os";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { dependencies } from "../scripts/build/manifest.js";
import { temporaryFolder } from "../tests/support/process.js";

const here = (path) => fileURLToPath(new URL(path, import.meta.url));
const args = process.argv.slice(2);
const filters = args.filter((arg) => !arg.startsWith("--"));

function installPacked() {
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

function figure(value, unit) {
  return `${Number(value.toPrecision(3)).toLocaleString("en-US")} ${unit}`;
}

/** A ratio above one is in Brink's favour. A row without a peer's figure is held against a `bound`. */
function line(name, { detail, unit, ours, peer, theirs, target, bound }) {
  const ratio = unit.endsWith("/s") || unit.endsWith("hits") ? ours / theirs : theirs / ours;
  const met = bound === undefined ? ratio >= target : ours <= bound;
  const goal = bound === undefined ? target && `${target}x` : figure(bound, unit);
  const cells = [
    detail ? `${name}: ${detail}` : name,
    figure(ours, unit),
    peer ? `${peer} ${figure(theirs, unit)}` : "",
    peer ? `${ratio.toFixed(2)}x` : "",
    goal ? `${goal}${met ? "" : " **missed**"}` : "",
  ];
  return `| ${cells.join(" | ")} |`;
}

const lines = [];
function print(text) {
  lines.push(text);
  console.log(text);
}

const env = { ...process.env, BRINK_INSTALLED_IN: installPacked() };
print(`Node ${process.versions.node} on ${cpus().length} cores of ${cpus()[0].model}.\n`);
print("| Work | Brink | Peer | Ratio | Target |\n|---|--:|--:|--:|--:|");
for (const file of readdirSync(here("suites")).sort()) {
  for (const name of Object.keys((await import(`./suites/${file}`)).cases)) {
    if (filters.length > 0 && !filters.some((filter) => name.includes(filter))) continue;
    const options = { env, encoding: "utf8", stdio: ["ignore", "pipe", "inherit"] };
    const output = execFileSync(process.execPath, ["--expose-gc", here("case.js"), file, name], options);
    for (const result of JSON.parse(output.trim().split("\n").at(-1))) print(line(name, result));
  }
}

if (args.includes("--write") && filters.length === 0) {
  const page = here("../docs/performance.md");
  const table = /(?<=<!-- results -->\n)[\s\S]*(?=<!-- \/results -->)/;
  writeFileSync(page, readFileSync(page, "utf8").replace(table, `${lines.join("\n")}\n`));
}
