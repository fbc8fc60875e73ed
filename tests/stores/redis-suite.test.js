import { after, describe } from "node:test";
import { startRedis } from "../support/redis.js";
import { startRest } from "./redis/servers.js";
import { behaves } from "./redis/support.js";

const programs = ["redis-server", "redis-server", "redis-server", "valkey-server"];
const servers = await Promise.all(programs.map((program) => startRedis([], program)));
const rest = await startRest(servers[2].url);
after(() => Promise.all([rest, ...servers].map((server) => server.stop())));

// Each has a server of its own, so that they can wait at the same time.
describe("the behaviour suite", { concurrency: true }, () => {
  behaves("on Redis, through ioredis", "ioredis", servers[0].url);
  behaves("on Redis, through node-redis", "node-redis", servers[1].url);
  behaves("on Redis, through @upstash/redis", "@upstash/redis", rest.url, {
    lacks: ["blocking", "subscribe", "watch", "bytes"],
  });
  behaves("on Valkey, through ioredis 6", "ioredis 6", servers[3].url, {
    options: { enableAutoPipelining: true },
  });
});
