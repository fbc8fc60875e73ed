// A store on a loopback port, for the length of one test.
import { setTimeout as sleep } from "node:timers/promises";
import { open } from "brinkdb";
import { serve } from "brinkdb/node";
import { connectResp } from "../support/resp.js";

export const OK = { status: "OK" };
export const MB = 1024 * 1024;

/** Far above what any condition takes; it only turns a hang into a failure. */
const HUNG_MS = 60_000;

export async function served(t, options = {}, db = open()) {
  const server = await serve(db, { port: 0, ...options });
  const clients = [];
  t.after(async () => {
    for (const client of clients) client.close();
    await server.close();
    db.close();
  });
  const connect = async () => {
    const client = await connectResp(server);
    clients.push(client);
    return client;
  };
  const count = (field) => Number(db.call("INFO", "clients").match(`${field}:(\\d+)`)[1]);
  const blocked = (clients) => until(() => count("blocked_clients") === clients);
  return { db, server, connect, blocked };
}

export async function until(condition) {
  for (const start = Date.now(); !(await condition()); await sleep(2)) {
    if (Date.now() - start > HUNG_MS) throw new Error(`never true: ${condition}`);
  }
}

/** Resolves to the number of bytes that arrive before the close. */
export async function drain(socket) {
  let bytes = 0;
  for await (const chunk of socket) bytes += chunk.length;
  return bytes;
}
