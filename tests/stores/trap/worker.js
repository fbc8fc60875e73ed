import { env } from "cloudflare:workers";
import * as brink from "brinkdb";
import { connect } from "brinkdb/cloudflare";
import { survive } from "./survive.js";

export { BrinkObject } from "brinkdb/cloudflare";

export default { fetch: async () => Response.json(await survive(brink, connect(env.BRINK))) };
