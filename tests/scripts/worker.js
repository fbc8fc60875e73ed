// A Durable Object with the Lua build.
import * as brink from "brinkdb/cloudflare";
import { engine } from "brinkdb/lua";

export class Scripted extends brink.BrinkObject {
  static options = { engine };
}

export default {
  async fetch(request, env) {
    return Response.json(await brink.connect(env.BRINK).call(...(await request.json())));
  },
};
