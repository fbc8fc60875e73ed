import { execFileSync } from "node:child_process";
import { chromium } from "playwright-core";

function options() {
  const executablePath =
    process.env.CHROMIUM ?? execFileSync("which", ["chromium"], { encoding: "utf8" }).trim();
  return { executablePath, args: ["--disable-gpu", "--disable-quic"] };
}

export function launchChromium(more) {
  return chromium.launch({ ...options(), ...more });
}

/** A browser that keeps its storage in a folder, as a user's does. Resolves to its one context. */
export function launchProfile(folder) {
  return chromium.launchPersistentContext(folder, options());
}
