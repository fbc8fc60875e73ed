// All that a store holds, read with ordinary commands, in a form that can be compared.
import { unordered } from "../../redis/differential/replies.js";

/** How nodes are cut is no part of a stream, and a poll that finds nothing is not stored. */
const UNSTORED = ["radix-tree-keys", "radix-tree-nodes", "seen-time"];

const textOf = (reply) =>
  reply instanceof Uint8Array
    ? Buffer.from(reply.buffer, reply.byteOffset, reply.length).toString("latin1")
    : Array.isArray(reply)
      ? reply.map(textOf)
      : reply;

const stored = (info) =>
  Array.isArray(info) ? info.map((item, at) => (UNSTORED.includes(info[at - 1]) ? 0 : stored(item))) : info;

/** As in Redis, a sorted set keeps the sign of a zero only while it is large, and loading starts it small. */
export const unsigned = (reply) =>
  Array.isArray(reply) ? reply.map(unsigned) : reply === "-0" ? "0" : reply;

export const bytes = (words) => words.map((word) => Buffer.from(`${word}`, "latin1"));

const READERS = {
  // PFCOUNT is a read, so the count that it caches in a HyperLogLog's header is not stored.
  string: (call, key) => call("get", key).replace(/^(HYLL.{4}).{8}/s, "$1"),
  list: (call, key) => call("lrange", key, 0, -1),
  set: (call, key) => call("smembers", key).sort(),
  zset: (call, key) => unsigned(call("zrange", key, 0, -1, "WITHSCORES")),
  stream: (call, key) => stored(call("xinfo", "stream", key, "FULL", "COUNT", 0)),
  hash(call, key) {
    const pairs = unordered(call("hgetall", key), 2);
    return [pairs, call("hpexpiretime", key, "FIELDS", pairs.length, ...pairs.map(([field]) => field))];
  },
};

/** `db` is anything with a synchronous `callBytes`. The result maps "database key" to [type, deadline, value]. */
export function contents(db) {
  const call = (...words) => textOf(db.callBytes(...bytes(words)));
  const found = {};
  for (let number = 15; number >= 0; number--) {
    call("select", number);
    for (const key of call("keys", "*")) {
      const type = call("type", key);
      found[`${number} ${key}`] = [type, call("pexpiretime", key), READERS[type](call, key)];
    }
  }
  return found;
}
