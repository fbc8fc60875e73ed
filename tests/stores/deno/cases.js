// The shared suite and the cases of this store. Each runs in Deno, on a database of its own.
import { runCase, cases as shared } from "../suite.js";
import { analytics } from "./analytics.js";
import { clocks } from "./clocks.js";
import { contests } from "./contests.js";
import { limits } from "./limits.js";
import { model } from "./model.js";
import { sharing } from "./sharing.js";
import { stored } from "./stored.js";

const lacks = ["blocking", "pubsub", "keyspace", "snapshot", "large", "collections"];

/** Each is `{ name, run({ brink, fromKv, kv, store }) }`. */
export const cases = [
  ...shared.map(({ name }) => ({ name, run: (given) => runCase(name, { ...given, lacks }) })),
  ...[sharing, contests, limits, clocks, analytics, stored, model].flat(),
];
