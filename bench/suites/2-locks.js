// Locks and a flash sale, beside what they replace: scripts on a Redis server, here on loopback and pipelined.
import { randomUUID } from "node:crypto";
import Redis from "ioredis";
import { startRedis } from "../../tests/support/redis.js";
import { compare } from "../measure.js";

const RELEASE =
  'if redis.call("GET", KEYS[1]) == ARGV[1] then return redis.call("DEL", KEYS[1]) end return 0';
const RESERVE = `
  if tonumber(redis.call("GET", KEYS[1])) < 1 or tonumber(redis.call("HGET", KEYS[2], ARGV[1]) or 0) >= 1000 then
    return 0
  end
  redis.call("DECR", KEYS[1])
  redis.call("HINCRBY", KEYS[2], ARGV[1], 1)
  return redis.call("ZADD", KEYS[3], ARGV[3], ARGV[2])`;
const CONFIRM = 'return redis.call("ZREM", KEYS[1], ARGV[1])';

/** Races two steps, each called for many keys at once. */
async function beside(ours, prepare) {
  const server = await startRedis();
  const redis = new Redis({ port: server.port, enableAutoPipelining: true });
  const all = (step) => ({ key: (at) => `k${at}`, run: (keys) => Promise.all(keys.map(step)) });
  try {
    return await compare(10_000, all(ours), {
      name: "ioredis and Redis",
      target: 2,
      ...all(await prepare(redis)),
    });
  } finally {
    redis.disconnect();
    await server.stop();
  }
}

export const cases = {
  "lock acquire and release"({ open, locks }) {
    const guard = locks(open());
    return beside(
      async (key) => (await guard.acquire(key))?.release(),
      (redis) => {
        redis.defineCommand("release", { numberOfKeys: 1, lua: RELEASE });
        return async (key) => {
          const owner = randomUUID();
          if (await redis.set(key, owner, "PX", 30_000, "NX")) await redis.release(key, owner);
        };
      },
    );
  },

  async "inventory reserve and confirm"({ open, inventory }) {
    const sale = inventory(open(), { name: "sale", perBuyer: 1000 });
    await sale.stock("mug", 1e9);
    return beside(
      async (buyer) => sale.confirm("mug", (await sale.reserve("mug", buyer)).id),
      async (redis) => {
        redis.defineCommand("reserve", { numberOfKeys: 3, lua: RESERVE });
        redis.defineCommand("confirm", { numberOfKeys: 1, lua: CONFIRM });
        await redis.set("stock", 1e9);
        return async (buyer) => {
          const id = randomUUID();
          await redis.reserve("stock", "buyers", "holds", buyer, id, Date.now() + 600_000);
          await redis.confirm("holds", id);
        };
      },
    );
  },
};
