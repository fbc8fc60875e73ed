// A Brink server and a real one, for tests that ask both the same.
import assert from "node:assert/strict";
import { open } from "brinkdb";
import { serve } from "brinkdb/node";
import { connectResp } from "../support/resp.js";

/** A command from a line. `^` stands for a space within a word. */
export const words = (line) => line.split(" ").map((word) => word.replaceAll("^", " "));

/** A client whose `ask` sends one line and gives its reply. */
export async function clientOf(t, server) {
  const client = await connectResp(server);
  t.after(client.close);
  return { ...client, ask: async (line) => (await client.send([words(line)]))[0] };
}

export async function served(t, { password, ...options } = {}) {
  const db = open(options);
  const server = await serve(db, { port: 0, password });
  t.after(() => server.close().then(() => db.close()));
  return { db, server, connect: () => clientOf(t, server) };
}

/** Sends the comma-separated commands of `script` to a new client of each server. */
export async function assertSameReplies(t, servers, script, normalise = (reply) => reply) {
  const [ours, theirs] = await Promise.all(servers.map((server) => clientOf(t, server)));
  for (const line of script.trim().split(/,\s+/)) {
    const replies = [await ours.ask(line), await theirs.ask(line)];
    assert.deepEqual(...replies.map((reply) => [line, normalise(reply, line)]));
  }
}
