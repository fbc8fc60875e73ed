import { env } from "cloudflare:workers";
import * as brink from "brinkdb";
import { connect } from "brinkdb/cloudflare";
import { serving } from "../../tests/stores/cloudflare/actions.js";
import { inMemory, onStore } from "./jobs.js";

export { BrinkObject } from "brinkdb/cloudflare";

export default serving({
  // rate-limiter-flexible sets a timer for each key, and a Worker may have only 10,000.
  inMemory: () => inMemory("workerd", brink, {}),
  onStore: () => onStore("Durable Object", connect(env.BRINK), brink),
});
