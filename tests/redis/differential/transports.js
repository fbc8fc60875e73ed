// Ways to reach Brink. Each has `send` and `close` as in tests/support/resp.js, and may have `blur(reply)`,
// which drops from a reply of Redis what that way cannot tell apart.
import assert from "node:assert/strict";
import { BrinkError, open } from "brinkdb";
import { open as openLua } from "brinkdb/lua";
import { serve } from "brinkdb/node";
import { connectResp } from "../../support/resp.js";

function typed(reply) {
  if (reply instanceof BrinkError) return { error: reply.message };
  if (reply instanceof Uint8Array) return Buffer.from(reply).toString("latin1");
  if (Array.isArray(reply)) return reply.map(typed);
  return typeof reply === "number" ? BigInt(reply) : reply;
}

function blur(reply) {
  if (Array.isArray(reply)) return reply.map(blur);
  if (reply?.error) return { error: Buffer.from(reply.error, "latin1").toString() };
  return reply?.nilArray ? null : (reply?.status ?? reply);
}

/** Only the groups that have scripts run on the Lua build. */
const openFor = (group) => (group === "scripts" || group === "all" ? openLua() : open());

export function inProcess(_protocol, group) {
  const db = openFor(group);
  const run = (words) => {
    try {
      return typed(db.callBytes(...words.map((word) => Buffer.from(word, "latin1"))));
    } catch (error) {
      return error instanceof BrinkError ? typed(error) : { error: error.stack };
    }
  };
  return { send: async (commands) => commands.map(run), blur, close: () => db.close() };
}

/** A client of either server, in RESP2 or RESP3. */
export async function speaking(protocol, server) {
  const client = await connectResp(server);
  if (protocol === 3) assert.ok((await client.call("hello", "3")).map, "HELLO 3 was refused");
  return client;
}

export async function overTcp(protocol, group) {
  const db = openFor(group);
  const server = await serve(db, { port: 0 });
  const client = await speaking(protocol, server);
  const close = async () => {
    client.close();
    await server.close();
    db.close();
  };
  return { ...client, close };
}
