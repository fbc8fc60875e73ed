import { Redis as Upstash } from "@upstash/redis";
import { open, rateLimiter, sessions } from "brinkdb";
import * as forExpress from "brinkdb/express";
import { rateLimit, session } from "brinkdb/hono";
import { connector } from "brinkdb/ioredis";
import { requester, restHandler } from "brinkdb/upstash";
import express from "express";
import expressRateLimit from "express-rate-limit";
import expressSession from "express-session";
import { Hono } from "hono";
import { Redis } from "ioredis";

const db = open();
const limiter = rateLimiter(db, { name: "api", limit: 10, window: "1m" });
const logins = sessions<{ cart: string[] }>(db);

new Hono<{ Bindings: { NAME: string } }>()
  .use(session(logins))
  .use(rateLimit(limiter, { key: (c, addressKey) => c.var.session.user ?? addressKey() }))
  .get("/", async (c) => {
    // @ts-expect-error: a cart holds text
    await c.var.session.update({ cart: [1] });
    return c.json([c.env.NAME, c.var.session.data.cart?.[0]?.length, c.var.rateLimit?.remaining]);
  });

express()
  .use(forExpress.rateLimit(limiter, { denied: (_, response) => response.json({}) }))
  .use(forExpress.session(logins))
  .use(expressRateLimit({ store: new forExpress.RateLimitStore(db, { name: "api" }) }))
  .use(expressSession({ store: new forExpress.SessionStore(db), secret: "test" }))
  .get("/:id", (request, response) => response.json(forExpress.sessionOf(request).user));

new Redis({ Connector: connector(db) });
new Upstash(requester(db));
const rest = restHandler(db, { token: "test", basePath: "/redis" });
new Hono().all("/redis/*", (c) => rest(c.req.raw));
