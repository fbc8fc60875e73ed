// Clients of a store, for the length of one test.
import { once } from "node:events";
import { serve } from "@hono/node-server";
import { connector } from "brinkdb/ioredis";
import { open } from "brinkdb/lua";
import { restHandler } from "brinkdb/upstash";
import Redis from "ioredis";

export const token = "a-token";

/** A store with scripts, and `connect()` for another ioredis client of it. */
export function inProcess(t, db = open(), Client = Redis) {
  const Connector = connector(db);
  const clients = [];
  t.after(async () => {
    for (const client of clients) client.disconnect();
    await db.close();
  });
  const connect = (options) => {
    clients.push(new Client({ Connector, ...options }));
    return clients.at(-1);
  };
  return { db, connect };
}

/** What @upstash/redis needs to reach `store` over HTTP. */
export async function overHttp(t, store) {
  const options = { fetch: restHandler(store, { token }), hostname: "127.0.0.1", port: 0 };
  const server = serve({ ...options, overrideGlobalObjects: false });
  await once(server, "listening");
  t.after(() => server.close().closeAllConnections());
  return { url: `http://127.0.0.1:${server.address().port}`, token, retry: false };
}
