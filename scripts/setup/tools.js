// Each function here makes one tool available on PATH: the machine's own if it will do, else a pinned one.
import { existsSync, readdirSync, readFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import { addToPath, ask, Failure, inRoot, run, say } from "../shell.js";
import { cached, isCached } from "./cache.js";

const PINNED = {
  rust: "1.96.0",
  nodejs: "24.16.0",
  deno: "2.8.0",
  "redis-server": "8.8.0",
  "valkey-server": "9.1.0",
};
const OLDEST_NODE = "22.19";
const WASM_TARGET = "wasm32-unknown-unknown";

/**
 * Whether the first version number in some text is `oldest` or later.
 * @param {string | undefined} text
 * @param {string} oldest
 */
function isAtLeast(text, oldest) {
  const version = text?.match(/\d+\.\d+\.\d+/)?.[0];
  return version !== undefined && version.localeCompare(oldest, "en", { numeric: true }) >= 0;
}

/**
 * The first group of a pattern in a file of the checkout.
 * @param {string} file
 * @param {RegExp} pattern
 */
function readSetting(file, pattern) {
  const value = readFileSync(inRoot(file), "utf8").match(pattern)?.[1];
  if (!value) throw new Failure(`${file} has nothing that matches ${pattern}`);
  return value;
}

/**
 * Puts conda-forge's build of a tool on PATH. False when there is no conda to get it with.
 * @param {keyof typeof PINNED} tool
 * @param {...string} companions More packages of the same version.
 */
function fromCondaForge(tool, ...companions) {
  const name = `${tool}-${PINNED[tool]}`;
  const conda = isCached(name) ? "" : ["micromamba", "mamba", "conda"].find((it) => ask(it, ["--version"]));
  if (conda === undefined) return false;
  const specs = [tool, ...companions].map((it) => `${it}=${PINNED[tool]}`);
  const create = ["create", "--yes", "--quiet", "--override-channels", "--channel", "conda-forge"];
  /** @param {string} prefix */
  const install = (prefix) => {
    run(conda, [...create, "--prefix", prefix, ...specs]);
    if (tool !== "valkey-server") return;
    // Valkey also answers to Redis's names, and must not stand in for it.
    for (const program of readdirSync(join(prefix, "bin"))) {
      if (program.startsWith("redis-")) rmSync(join(prefix, "bin", program));
    }
  };
  addToPath(cached(name, install));
  return true;
}

/** @param {string} what */
function missing(what) {
  return new Failure(`install ${what}, or install micromamba and this script will fetch it`);
}

export function node() {
  if (isAtLeast(ask("node", ["--version"]), OLDEST_NODE) || fromCondaForge("nodejs")) return;
  throw missing(`Node ${OLDEST_NODE} or later (https://nodejs.org)`);
}

export function rust() {
  const oldest = readSetting("Cargo.toml", /^rust-version = "(.+)"/m);
  const library = ask("rustc", ["--print", "target-libdir", "--target", WASM_TARGET]);
  if (library && existsSync(library) && isAtLeast(ask("rustc", ["--version"]), oldest)) return;
  if (fromCondaForge("rust", `rust-std-${WASM_TARGET}`)) return;
  if (!ask("rustup", ["--version"])) {
    throw missing(`Rust ${oldest} or later with the ${WASM_TARGET} target (https://rustup.rs)`);
  }
  if (!ask("rustup", ["target", "list", "--installed", "--toolchain", PINNED.rust])?.includes(WASM_TARGET)) {
    const parts = ["--profile", "minimal", "--component", "clippy,rustfmt", "--target", WASM_TARGET];
    run("rustup", ["toolchain", "install", PINNED.rust, "--no-self-update", ...parts]);
  }
  process.env.RUSTUP_TOOLCHAIN = PINNED.rust;
}

/** The program must be of exactly the crate's version. */
export function wasmBindgen() {
  const version = readSetting("Cargo.lock", /^name = "wasm-bindgen"\s+version = "(.+)"/m);
  if (ask("wasm-bindgen", ["--version"])?.split(" ")[1] === version) return;
  // Unoptimised, it builds several times sooner and still gets through the engine in a second or two.
  const install = ["install", `wasm-bindgen-cli@${version}`, "--locked", "--debug", "--bin", "wasm-bindgen"];
  const env = {
    ...process.env,
    CARGO_PROFILE_DEV_DEBUG: "false",
    CARGO_PROFILE_DEV_DEBUG_ASSERTIONS: "false",
  };
  addToPath(
    cached(`wasm-bindgen-${version}`, (prefix) => run("cargo", [...install, "--root", prefix], { env })),
  );
}

export function packages() {
  /** @param {string} file */
  const read = (file) => (existsSync(inRoot(file)) ? JSON.parse(readFileSync(inRoot(file), "utf8")) : {});
  /** A package may write its version with a "v", which the lock file drops. @param {string} path */
  const installed = (path) => read(`${path}/package.json`).version?.replace(/^v/, "");
  const current = Object.entries(read("package-lock.json").packages).every(
    ([path, { version, optional }]) => !path || optional || installed(path) === version,
  );
  // Without --ignore-scripts npm would run `prepare`, which is this script.
  if (!current) run("npm", ["ci", "--include=dev", "--ignore-scripts", "--no-audit", "--no-fund"]);
  addToPath(inRoot("node_modules", ".bin"));
}

/** Bun comes from npm, but is only a placeholder until its install script has run. */
export function bun() {
  if (!ask("bun", ["--version"])) run("node", ["install.js"], { cwd: inRoot("node_modules", "bun") });
}

export function deno() {
  process.env.DENO_NO_UPDATE_CHECK = "1";
  if (isAtLeast(ask("deno", ["--version"]), PINNED.deno) || fromCondaForge("deno")) return;
  throw missing(`Deno ${PINNED.deno} or later (https://deno.com)`);
}

/** Tests compare replies with this server's, so it must be of the same release line. */
export function redis() {
  const line = PINNED["redis-server"].replace(/\.\d+$/, "");
  if (ask("redis-server", ["--version"])?.includes(`v=${line}.`) || fromCondaForge("redis-server")) return;
  throw missing(`redis-server ${line} (https://redis.io)`);
}

export function valkey() {
  if (ask("valkey-server", ["--version"]) || fromCondaForge("valkey-server")) return;
  throw missing("valkey-server (https://valkey.io)");
}

/** Leaves the browser's full path in CHROMIUM, where a user may also name one. */
export function chromium() {
  const find = () =>
    ask("sh", ["-c", "command -v chromium || command -v chromium-browser || command -v google-chrome"]);
  if (process.env.CHROMIUM) return;
  if (!find() && process.getuid?.() === 0 && ask("apt-get", ["--version"])) {
    say("installing Chromium with apt-get");
    const env = { ...process.env, DEBIAN_FRONTEND: "noninteractive" };
    const patient = ["-qq", "-o", "DPkg::Lock::Timeout=600"];
    run("apt-get", [...patient, "update"], { env });
    run("apt-get", [...patient, "install", "--yes", "--no-install-recommends", "chromium"], { env });
  }
  const path = find();
  if (!path)
    throw new Failure("install Chromium (`sudo apt-get install chromium`), or set CHROMIUM to its path");
  process.env.CHROMIUM = path;
}
