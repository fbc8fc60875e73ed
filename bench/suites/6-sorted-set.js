import { startRedis } from "../../tests/support/redis.js";
import { connectResp } from "../../tests/support/resp.js";
import { weigh } from "../measure.js";

const BATCH = 1000;

function* batches(count) {
  for (let start = 0; start < count; start += BATCH) {
    const pairs = Array.from({ length: BATCH }, (_, at) => [`${Math.random() * 1e6}`, `user:${start + at}`]);
    yield ["ZADD", "board", ...pairs.flat()];
  }
}

/** The growth of the server's own count of its memory, which leaves out fragmentation. */
async function weighRedis(count) {
  const server = await startRedis();
  const redis = await connectResp(server);
  const used = async () => Number(/used_memory:(\d+)/.exec(await redis.send([["INFO", "memory"]]))[1]);
  const before = await used();
  for (const words of batches(count)) await redis.send([words]);
  const bytes = (await used()) - before;
  redis.close();
  await server.stop();
  return bytes;
}

async function memory({ open }, count) {
  const ours = await weigh(() => {
    const db = open({ maxMemory: 256 * 1024 * 1024 });
    for (const words of batches(count)) db.call(...words);
    return db;
  });
  const theirs = await weighRedis(count);
  return [{ unit: "B", ours: ours / count, peer: "redis-server", theirs: theirs / count, bound: 50 }];
}

export const cases = {
  "bytes a member of a sorted set of 1,000,000": (api) => memory(api, 1_000_000),
};
