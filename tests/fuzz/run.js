// node tests/fuzz/run.js SECONDS [PARSER...]: fuzzes each parser, then replays its corpus and findings on the wasm.
import { execFileSync, spawnSync } from "node:child_process";
import { closeSync, mkdirSync, openSync, readdirSync, writeFileSync } from "node:fs";
import { readTable } from "../../scripts/build/commands.js";
import { inRoot } from "../../scripts/shell.js";
import { traps } from "./replay.js";
import { dictionary, seeds } from "./seeds.js";

const [seconds = "60", ...chosen] = process.argv.slice(2);
const work = inRoot("target", "fuzz");
const host = /^host: (.*)$/m.exec(execFileSync("rustc", ["-vV"], { encoding: "utf8" }))[1];
const program = `${work}/${host}/debug/parsers`;

const build = "fuzz build --dev --sanitizer none --no-cfg-fuzzing --codegen-units 16 --fuzz-dir tests/fuzz";
execFileSync("cargo", [...build.split(" "), "--target-dir", work], { cwd: inRoot(), stdio: "inherit" });

const { commands } = readTable();
writeFileSync(`${work}/dictionary`, dictionary(commands));

for (const [name, inputs] of Object.entries(await seeds(commands))) {
  if (chosen.length > 0 && !chosen.includes(name)) continue;
  const [corpus, findings, trace] = ["corpus", "findings", "trace"].map((part) => `${work}/${name}/${part}`);
  for (const folder of [corpus, findings]) mkdirSync(folder, { recursive: true });
  for (const [at, input] of inputs.entries()) {
    writeFileSync(`${corpus}/seed-${at}`, input);
  }

  const log = openSync(`${work}/${name}/log`, "w");
  const flags = [
    `-dict=${work}/dictionary`,
    `-artifact_prefix=${findings}/`,
    "-timeout=5",
    "-len_control=20",
  ];
  const fuzz = (args, env) =>
    spawnSync(program, [...flags, ...args], {
      stdio: ["ignore", log, log],
      env: { ...process.env, FUZZ_PARSER: name, ...env },
    });
  const { status } = fuzz([`-max_total_time=${seconds}`, corpus]);
  fuzz(["-runs=0", corpus, findings], { FUZZ_TRACE: trace });
  closeSync(log);

  let trapped = 0;
  for await (const steps of traps(trace))
    writeFileSync(`${work}/${name}/trap-${trapped++}`, steps.join("\n"));
  const found = readdirSync(findings).length;
  console.log(
    `${name}: ${readdirSync(corpus).length} inputs, ${found} findings, ${trapped} traps on the wasm`,
  );
  if (status !== 0 || trapped > 0) process.exitCode = 1;
}
