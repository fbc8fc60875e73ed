import { env } from "cloudflare:workers";
import { connect } from "brinkdb/cloudflare";
import { shop } from "./shop.ts";

export { BrinkObject } from "brinkdb/cloudflare";

export default shop(connect(env.BRINK));
