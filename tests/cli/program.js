// The built program, under each runtime.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { inRoot } from "../../scripts/shell.js";

const CLI = inRoot("dist/cli.js");

export const RUNTIMES = {
  node: ["node", CLI],
  deno: ["deno", "run", "--allow-env", "--allow-read", "--allow-write", "--allow-sys", "--allow-net", CLI],
  bun: ["bun", CLI],
};

/** Starts a program. `done` resolves to `{ status, stdout, stderr }`, with a character for each byte. */
export function start([program, ...args], env = {}) {
  const child = spawn(program, args, {
    env: { ...process.env, ...env },
    timeout: 60_000,
    killSignal: "SIGKILL",
  });
  const output = { stdout: "", stderr: "" };
  for (const name of ["stdout", "stderr"]) {
    child[name].setEncoding("latin1").on("data", (chunk) => {
      output[name] += chunk;
    });
  }
  // The program may stop reading before the input ends.
  child.stdin.on("error", () => {});
  const done = once(child, "close").then(([status]) => ({ status, ...output }));
  let seen = 0;
  return {
    child,
    done,
    /** Waits for a match in what was printed since the last one. */
    async expect(pattern) {
      for (let ended = false; ; ) {
        const match = pattern.exec(output.stdout.slice(seen));
        if (match) {
          seen += match.index + match[0].length;
          return match;
        }
        if (ended)
          throw new Error(`no ${pattern} in ${JSON.stringify(output.stdout.slice(seen) + output.stderr)}`);
        ended = (await Promise.race([once(child.stdout, "data"), done.then(() => true)])) === true;
      }
    },
  };
}

export function runWith(command, input = "", env = {}) {
  const { child, done } = start(command, env);
  child.stdin.end(input);
  return done;
}
