import { after } from "node:test";
import { startRedis } from "../support/redis.js";
import { startRest } from "./redis/servers.js";
import { behaves } from "./redis/support.js";

const [redis, valkey] = await Promise.all([startRedis(), startRedis([], "valkey-server")]);
const rest = await startRest(redis.url);
after(() => Promise.all([rest.stop(), redis.stop(), valkey.stop()]));

behaves("on Redis, through ioredis", "ioredis", redis.url);
behaves("on Redis, through node-redis", "node-redis", redis.url);
behaves("on Redis, through @upstash/redis", "@upstash/redis", rest.url, {
  lacks: ["blocking", "subscribe", "watch", "bytes"],
});
behaves("on Valkey, through ioredis 6", "ioredis 6", valkey.url, { options: { enableAutoPipelining: true } });
