import { cpSync, existsSync } from "node:fs";
import { delimiter, join } from "node:path";
import { test } from "node:test";
import { pathToFileURL } from "node:url";
import { inRoot, root } from "../../scripts/shell.js";
import { run, temporaryFolder } from "../support/process.js";
import { assertJobsRan, install } from "./consumer.js";

/** A repository whose one commit is the checkout as it stands, so that uncommitted changes are tested too. */
async function commitCheckout() {
  const cwd = temporaryFolder();
  const listed = await run("git", ["ls-files", "-z", "--cached", "--others", "--exclude-standard"], {
    cwd: root,
  });
  for (const file of listed.split("\0").filter((file) => file && existsSync(inRoot(file)))) {
    cpSync(inRoot(file), join(cwd, file));
  }
  const author = [
    "-c",
    "user.name=test",
    "-c",
    "user.email=test@example.invalid",
    "-c",
    "commit.gpgsign=false",
  ];
  await run("git", ["init"], { cwd });
  await run("git", ["add", "--all"], { cwd });
  await run("git", [...author, "commit", "--message", "Checkout"], { cwd });
  return cwd;
}

test("installing from a git URL builds the package with no tools prepared", async () => {
  const isOurs = (folder) => folder.startsWith(root) || folder.includes(join("brinkdb", "tools"));
  const machinePath = process.env.PATH.split(delimiter).filter((folder) => !isOurs(folder));
  const env = { ...process.env, PATH: machinePath.join(delimiter) };
  // No time limit of its own: this is a whole release build from nothing.
  const cwd = await install(`git+${pathToFileURL(await commitCheckout())}`, { env, timeout: 0 });
  assertJobsRan(await run("node", ["main.js"], { cwd }));
});
