// Hono on Workers, with a Durable Object as the store.
import { env } from "cloudflare:workers";
import { analytics } from "brinkdb";
import { connect } from "brinkdb/cloudflare";
import { dashboard, pageViews } from "brinkdb/hono";
import { Hono } from "hono";

export { BrinkObject } from "brinkdb/cloudflare";

const site = analytics(connect(env.BRINK));

export default new Hono()
  .use(pageViews(site))
  .get("/stats", dashboard(site, { authorize: () => true }))
  .get("/", (c) => c.html("<p>Hello"));
