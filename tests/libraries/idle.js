// Closes nothing, and must exit all the same.
import { Redis as Upstash } from "@upstash/redis";
import { open } from "brinkdb";
import { connector } from "brinkdb/ioredis";
import { requester } from "brinkdb/upstash";
import Redis from "ioredis";

const db = open();
const redis = new Redis({ Connector: connector(db) });
await redis
  .duplicate()
  .on("message", (_, message) => console.log(message))
  .subscribe("news");
new Upstash(requester(db)).subscribe("news").on("message", ({ message }) => console.log(message));
await redis.set("key", "value", "EX", 3600);
await redis.publish("news", "hello");
