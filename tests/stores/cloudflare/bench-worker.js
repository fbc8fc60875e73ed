// The benchmark's Worker: one limit, kept by Brink or by an object that does one SQL upsert a call.
import { DurableObject, env } from "cloudflare:workers";
import { rateLimiter } from "brinkdb";
import { BrinkObject, connect } from "brinkdb/cloudflare";
import { meter, serving } from "./actions.js";

const [LIMIT, WINDOW_MS, KEYS] = [1_000_000, 60_000, 10_000];

export class Metered extends BrinkObject {
  #counts = meter(this.ctx);

  rows() {
    return this.#counts.rows;
  }
}

export class Upserting extends DurableObject {
  #rows = 0;

  constructor(ctx, env) {
    super(ctx, env);
    ctx.storage.sql.exec(
      "CREATE TABLE IF NOT EXISTS hits (key TEXT PRIMARY KEY, window, count) WITHOUT ROWID",
    );
  }

  limit(key) {
    const cursor = this.ctx.storage.sql.exec(
      `INSERT INTO hits VALUES (?, ?, 1) ON CONFLICT (key) DO UPDATE
       SET count = iif(window = excluded.window, count + 1, 1), window = excluded.window RETURNING count`,
      key,
      Math.floor(Date.now() / WINDOW_MS),
    );
    const { count } = cursor.one();
    this.#rows += cursor.rowsWritten;
    return { allowed: count <= LIMIT, remaining: Math.max(LIMIT - count, 0) };
  }

  rows() {
    return this.#rows;
  }
}

const rule = { name: "api", algorithm: "fixed-window", limit: LIMIT, window: WINDOW_MS };
// Each client connects by itself, so no two calls share an RPC.
const limiters = {
  BRINK: () => rateLimiter(connect(env.BRINK), rule),
  PEER: () => ({ limit: (key) => env.PEER.getByName("default").limit(key) }),
};

export default serving({
  async load(binding, clients, calls) {
    const rows = () => env[binding].getByName("default").rows();
    const before = await rows();
    let left = calls;
    const client = async () => {
      const limiter = limiters[binding]();
      while (left-- > 0) {
        const { allowed } = await limiter.limit(`client ${Math.floor(Math.random() * KEYS)}`);
        if (!allowed) throw new Error("a call was denied");
      }
    };
    await Promise.all(Array.from({ length: clients }, client));
    return (await rows()) - before;
  },
});
