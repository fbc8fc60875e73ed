// Serves the built tutorial, and the example app beside it.
import { pathToFileURL } from "node:url";
import { parseFlags } from "../js/cli/flags.ts";
import { serveTutorial } from "../js/cli/tutorial.ts";
import "./own-package.js";
import { inRoot } from "./shell.js";

try {
  const chosen = process.env.PORT?.trim();
  const { port } = parseFlags(chosen ? ["tutorial", `--port=${chosen}`] : ["tutorial"]);
  const { url } = await serveTutorial(new URL("../dist/tutorial/", import.meta.url), port);
  console.log(`The tutorial is at ${url}`);
} catch (error) {
  console.error(/** @type {Error} */ (error).message.replace("--port", "PORT"));
  process.exit(1);
}
process.env.PORT = "0";
await import(pathToFileURL(inRoot("examples", "node", "main.js")).href);
