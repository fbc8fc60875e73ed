// The command line, checked.
import { parseArgs } from "node:util";
import { invalid } from "../runtime/error.ts";
import { size } from "../runtime/options.ts";

export const USAGE = `Usage:
  brinkdb [options]         a prompt on an in-memory store; also reads commands from a pipe
  brinkdb serve [options]   an in-memory store that Redis clients can connect to

For the prompt:
  --raw            print replies as they are (the default in a pipe)
  --no-raw         print replies with quotes and types (the default on a terminal)

For serve:
  --port N         default 6379; 0 picks a free port
  --host H         default 127.0.0.1; a host that is not loopback needs a password
  --password P     prefer BRINK_PASSWORD, since other users can see a command line

For both:
  --max-memory S   such as 64mb; default 512mb
  --eviction P     such as allkeys-lru; default noeviction
  -h, --help
  -v, --version
`;

const SHARED = {
  "max-memory": { type: "string" },
  eviction: { type: "string" },
  help: { type: "boolean", short: "h" },
  version: { type: "boolean", short: "v" },
} as const;
const PROMPT = { raw: { type: "boolean" }, "no-raw": { type: "boolean" } } as const;
const SERVE = { port: { type: "string" }, host: { type: "string" }, password: { type: "string" } } as const;

export interface Flags {
  action: "prompt" | "serve" | "help" | "version";
  raw: boolean | undefined;
  port: number;
  host: string;
  password: string | undefined;
  maxMemory: number | undefined;
  eviction: string | undefined;
}

function portOf(text: string): number {
  if (/^\s*\d+\s*$/.test(text) && Number(text) <= 65_535) return Number(text);
  throw invalid(`--port must be a number from 0 to 65535, not ${JSON.stringify(text)}`);
}

export function parseFlags(args: string[]): Flags {
  const options = { ...SHARED, ...PROMPT, ...SERVE };
  // Not strict, because its messages differ between runtimes and give advice that does not fit.
  const { values, positionals, tokens } = parseArgs({ args, options, strict: false, tokens: true });
  const serves = positionals[0] === "serve";
  for (const token of tokens) {
    if (token.kind !== "option") continue;
    const { name, rawName, value, inlineValue } = token;
    if (!Object.hasOwn(options, name)) throw invalid(`there is no option ${rawName}`);
    if (name in (serves ? PROMPT : SERVE))
      throw invalid(`${rawName} is for ${serves ? "the prompt" : "serve"}`);
    if (options[name as keyof typeof options].type === "boolean") {
      if (value !== undefined) throw invalid(`${rawName} takes no value`);
    } else if (!value || (!inlineValue && value.startsWith("--"))) throw invalid(`${rawName} needs a value`);
  }
  // The word is not repeated, since it may be a password that lost its flag.
  if (serves && positionals.length > 1) throw invalid("serve takes only options, such as --port 6380");
  const wantsHelp = values.help || positionals[0] === "help";
  if (!serves && !wantsHelp && positionals.length > 0) {
    throw invalid("the only subcommand is serve; to run Redis commands, pipe them in: echo PING | brinkdb");
  }
  if (values.raw && values["no-raw"]) throw invalid("give --raw or --no-raw, not both");

  const {
    port,
    host,
    password,
    eviction,
    "max-memory": memory,
  } = values as Record<string, string | undefined>;
  return {
    action: wantsHelp ? "help" : values.version ? "version" : serves ? "serve" : "prompt",
    raw: values["no-raw"] ? false : (values.raw as true | undefined),
    port: portOf(port ?? "6379"),
    host: host?.trim() ?? "127.0.0.1",
    password,
    maxMemory:
      memory === undefined ? undefined : size("--max-memory", /^\d+$/.test(memory) ? +memory : memory),
    eviction,
  };
}
