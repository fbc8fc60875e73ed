// A project outside the checkout that has installed the package, as a user's would.
import assert from "node:assert/strict";
import { cpSync } from "node:fs";
import { join } from "node:path";
import { inRoot, root } from "../../scripts/shell.js";
import { run, temporaryFolder, writeFiles } from "../support/process.js";

/** Packs what the build left in dist/, and returns the tarball's path. */
export async function pack() {
  const folder = temporaryFolder();
  const name = await run("npm", ["pack", "--ignore-scripts", "--silent", "--pack-destination", folder], {
    cwd: root,
  });
  return join(folder, name.trim());
}

/** Installs a tarball or a git URL beside a copy of app/, and returns the project's folder. */
export async function install(source, options) {
  const folder = temporaryFolder();
  cpSync(inRoot("tests/package/app"), folder, { recursive: true });
  writeFiles(folder, { "package.json": JSON.stringify({ name: "app", private: true, type: "module" }) });
  await run("npm", ["install", "--no-audit", "--no-fund", source], { cwd: folder, ...options });
  return folder;
}

/** Checks the JSON of what app/jobs.js saw. */
export function assertJobsRan(json) {
  assert.deepEqual(JSON.parse(json), {
    commands: { stored: "grüß 🌍", refusal: "WRONGTYPE", inOtherStore: null },
    limits: {
      allowed: [true, true, true, false],
      remaining: [2, 1, 0, 0],
      retryAfterHours: 1,
      otherClient: true,
    },
    sessions: {
      user: "ada",
      data: { cart: ["tea"], theme: "dark" },
      underOldId: null,
      listed: 1,
      afterLogOut: null,
    },
    pageViews: {
      total: { views: 4, visitors: 2 },
      top: [
        { name: "/pricing", views: 3, visitors: 2 },
        { name: "/", views: 1, visitors: 1 },
      ],
    },
  });
}
