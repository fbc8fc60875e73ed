// Each library, opened on a URL. The result has `quit()`, which closes it at once.
import { Redis as Upstash } from "@upstash/redis";
import Redis from "ioredis";
import Redis6 from "ioredis6";
import { createClient, createCluster } from "redis";

const ignore = () => {};
const io = (client) => ({ client: client.on("error", ignore), quit: () => client.disconnect() });
const node = async (client) => ({
  client: await client.on("error", ignore).connect(),
  quit: () => client.destroy(),
});

export const clients = {
  ioredis: (url, options) => io(new Redis(url, options)),
  "ioredis 6": (url, options) => io(new Redis6(url, options)),
  "ioredis Cluster": (url, options) => io(new Redis.Cluster([url], options)),
  "node-redis": (url, options) => node(createClient({ url, ...options })),
  "node-redis cluster": (url) => node(createCluster({ rootNodes: [{ url }] })),
  "@upstash/redis": (url, options) => ({
    client: new Upstash({ url, token: "t", ...options }),
    quit: ignore,
  }),
};
