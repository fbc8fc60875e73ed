// The Worker that the tests of shards drive.
import { env } from "cloudflare:workers";
import * as brink from "brinkdb";
import { BrinkObject, connect, reshard } from "brinkdb/cloudflare";
import { engine } from "brinkdb/lua";
import { serving } from "../cloudflare/actions.js";
import { times } from "../suite/assert.js";
import { runCase } from "../suite.js";
import { check, fill } from "./contents.js";
import { resharding } from "./resharding.js";
import { routing } from "./routing.js";
import { scripts } from "./scripts.js";

export class Counted extends BrinkObject {
  #calls = 0;

  run(...args) {
    this.#calls++;
    return super.run(...args);
  }

  layout(...args) {
    this.#calls++;
    return super.layout(...args);
  }

  usage() {
    return { calls: this.#calls };
  }
}

export class Small extends BrinkObject {
  static options = { maxMemory: "1mb" };
}

export class Scripted extends BrinkObject {
  static options = { engine };
}

const scenarios = { ...routing, ...resharding, ...scripts };
const open = (shards, name) => connect(env.BRINK, { name, shards });
// At the top of the module, where there is neither I/O nor randomness.
const limiter = brink.rateLimiter(open(8, "limits"), { name: "api", limit: 25, window: "365d" });
let moved = 0;

export default serving({
  names: () => Object.keys(scenarios),
  scenario: (name) => scenarios[name](name),
  suite: (name) => runCase(name, { brink, store: open(8, name), lacks: ["snapshot"] }),
  limit: async (key) => (await limiter.limit(key)).allowed,
  command: (shards, ...args) => open(shards).call(...args),
  fill: (shards, keys) => fill(open(shards), keys),
  check: (shards, known) => check(open(shards), known),
  reshard: (shards) => reshard(env.BRINK, { shards, onProgress: (progress) => ({ moved } = progress) }),
  moved: () => moved,
  /** How many keys each of 16 shards holds, after `count` users have been limited. */
  async spread(count) {
    const users = brink.rateLimiter(open(16, "spread"), { name: "api", limit: 5, window: "1h" });
    for (let from = 0; from < count; from += 5000)
      await Promise.all(times(5000, (at) => users.limit(`user:${from + at}`)));
    const shardAt = (at) => env.BRINK.get(env.BRINK.idFromName(`spread#${at}/16`));
    return Promise.all(times(16, async (at) => (await shardAt(at).stats({ shards: 16 })).keys));
  },
});
