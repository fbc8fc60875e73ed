import { equal, until } from "./assert.js";

export const waiting = [
  {
    name: "a blocked command is served by a later write",
    needs: ["blocking"],
    async run({ store }) {
      const waits = [store.blpop("jobs", 0), store.blpop("jobs", 0), store.bzpopmin("z", 0)];
      const read = store.xread("BLOCK", 0, "STREAMS", "x", "0");
      await store.rpush("jobs", "a", "b", "c");
      await store.zadd("z", 1, "m");
      await store.xadd("x", "1-1", "f", "v");
      equal((await Promise.all(waits)).sort(), [
        ["jobs", "a"],
        ["jobs", "b"],
        ["z", "m", "1"],
      ]);
      equal(await read, [["x", [["1-1", ["f", "v"]]]]]);
      equal(await store.call("BLPOP", "jobs", 0), ["jobs", "c"]);
    },
  },
  {
    name: "a wait that times out or is cancelled takes nothing",
    needs: ["blocking"],
    async run({ store }) {
      const controller = new AbortController();
      const cancelled = store.blpop("jobs", 0, { signal: controller.signal }).catch((error) => error.name);
      equal(await store.blpop("jobs", 0.05), null);
      controller.abort();
      equal(await cancelled, "AbortError");
      await store.rpush("jobs", "a");
      equal(await store.lrange("jobs", 0, -1), ["a"]);
    },
  },
  {
    name: "subscribers hear messages in order until they stop",
    needs: ["pubsub", "subscribe"],
    async run({ store }) {
      const [heard, matched] = [[], []];
      const stop = await store.subscribe("news", (message, channel) => heard.push(`${channel} ${message}`));
      const stopMatching = await store.psubscribe("n*", (message) => matched.push(message), { bytes: true });
      equal(await Promise.all([store.publish("news", "1"), store.publish("news", "2")]), [2, 2]);
      await until(() => heard.length === 2);
      stop();
      await store.publish("news", Uint8Array.of(255));
      await until(() => matched.length === 3);
      stopMatching();
      equal([heard, matched[2]], [["news 1", "news 2"], Uint8Array.of(255)]);
      await until(async () => (await store.publish("news", "anyone?")) === 0);
    },
  },
];
