// A Worker with one store for all its requests. The body names the REST server and a key.
import { Redis } from "@upstash/redis/cloudflare";
import { rateLimiter } from "brinkdb";
import { fromRedis } from "brinkdb/redis";

// The server's address is not known until the first request, so the client hands its requests to a later one.
let upstash;
const store = fromRedis({ client: { request: (request) => upstash.client.request(request) } });
const api = rateLimiter(store, { name: "api", limit: 25, window: "365d" });

export default {
  async fetch(request) {
    const [url, key] = await request.json();
    upstash ??= new Redis({ url, token: "t" });
    const [{ allowed }] = await Promise.all([api.limit(key), store.incr("requests")]);
    return Response.json(allowed);
  },
};
