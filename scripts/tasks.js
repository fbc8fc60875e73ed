// What each npm script does, once run.js has put its tools on PATH.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { availableParallelism } from "node:os";
import { readTable } from "./build/commands.js";
import { build, generate } from "./build/index.js";
import { writeReference } from "./build/reference.js";
import { settings } from "./build/settings.js";
import { Failure, run, say } from "./shell.js";

/**
 * @param {string} program
 * @param {...string} args
 */
function step(program, ...args) {
  say([program, ...args].join(" "));
  run(program, args, { stdio: "inherit" });
}

// `cargo fmt` and `cargo clippy` may pick rustup's copies over the toolchain on PATH, so these go direct.
function checkStyle() {
  step("cargo-fmt", "--check");
  step("biome", "check", "--error-on-warnings");
  step("cargo-clippy", "clippy", "--locked", "--all-features", "--all-targets", "--", "-D", "warnings");
  step("cargo-clippy", "clippy", "--locked", "--target", settings.target, "--", "-D", "warnings");
}

function checkTypes() {
  step("tsc", "--project", "tsconfig.json");
  step("tsc", "--project", "www/tsconfig.json");
}

/** @param {string[]} files */
function testPackage(files) {
  // Node's default leaves a core free, and most of these tests spend half their time waiting.
  const together = `--test-concurrency=${availableParallelism() + 1}`;
  step("node", "--test", "--test-reporter=spec", "--test-timeout=900000", together, ...files);
}

/** @type {Record<string, (args: string[]) => Promise<void>>} */
const TASKS = {
  async build(args) {
    const mode = args.join(" ");
    if (mode === "") return build("release");
    if (mode === "--dev") return build("dev");
    if (mode === "--names") return build("names");
    throw new Failure(`the build takes --dev or --names, not ${mode}`);
  },

  async start() {
    await build("release");
    await import("./start.js");
  },

  async lint() {
    checkStyle();
    await generate("dev");
    checkTypes();
  },

  async format() {
    step("cargo-fmt");
    step("biome", "check", "--write");
    writeReference(readTable().commands);
  },

  /** With arguments, runs only those JavaScript tests, on the quick build unless given --release. */
  async test(args) {
    if (args.length > 0) {
      await build(args.includes("--release") ? "release" : "dev");
      return testPackage(args.filter((arg) => arg !== "--release"));
    }
    // Link-time optimisation uses one core, which leaves the others for the checks of the source.
    const building = spawn("node", [import.meta.filename, "build"], { stdio: "inherit" });
    try {
      checkStyle();
      step("cargo", "test", "--locked", "--all-features");
    } catch (error) {
      building.kill();
      throw error;
    }
    const [status] = await once(building, "exit");
    if (status !== 0) throw new Failure("the release build failed");
    checkTypes();
    testPackage(["tests/**/*.test.js"]);
  },

  async bench(args) {
    await build("release");
    step("node", "bench/run.js", ...args);
  },
};

const [task, ...args] = process.argv.slice(2);
try {
  await TASKS[task](args);
} catch (error) {
  if (!(error instanceof Failure)) throw error;
  say(error.message);
  process.exitCode = 1;
}
