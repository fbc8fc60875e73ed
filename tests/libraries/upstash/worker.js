import { open } from "brinkdb";
import { restHandler } from "brinkdb/upstash";

const db = open();

export default { fetch: (request, env) => restHandler(db, { token: env.TOKEN })(request) };
