// A rate limit, sessions and page views, shared by every isolate through one Durable Object.
import { env } from "cloudflare:workers";
import { analytics, rateLimiter, sessions } from "brinkdb";
import { connect } from "brinkdb/cloudflare";
import { dashboard, pageViews, rateLimit, session } from "brinkdb/hono";
import { Hono } from "hono";
import { csrf } from "hono/csrf";
import { html } from "hono/html";

export { BrinkObject } from "brinkdb/cloudflare";

const db = connect(env.BRINK);
const limiter = rateLimiter(db, { name: "site", algorithm: "sliding-log", limit: 30, window: "1m" });
const site = analytics(db);

const app = new Hono();
app.use(rateLimit(limiter), csrf(), session(sessions(db)), pageViews(site));

app.get("/", (c) => {
  const { user } = c.var.session;
  const form = user
    ? html`<form method="post" action="/logout"><button>Log out</button> <a href="/stats">Page views</a></form>`
    : html`<form method="post" action="/login"><input name="user" aria-label="Name"> <button>Log in</button></form>`;
  return c.html(html`<!doctype html><title>Brink</title>
    <h1>Hello, ${user ?? "guest"}</h1><p>${c.var.rateLimit.remaining} requests left</p>${form}`);
});

app.post("/login", async (c) => {
  // A real site checks a password here.
  const user = new URLSearchParams(await c.req.text()).get("user")?.trim().slice(0, 100).toWellFormed();
  if (user) await c.var.session.login(user);
  return c.redirect("/", 303);
});

app.post("/logout", async (c) => {
  await c.var.session.logout();
  return c.redirect("/", 303);
});

// A real site lets in only its administrators.
app.get("/stats", dashboard(site, { authorize: (c) => c.var.session.user !== null }));

export default app;
