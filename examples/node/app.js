// A small site with logins, a rate limit and page views, all in one store.
import { readFileSync } from "node:fs";
import { getConnInfo } from "@hono/node-server/conninfo";
import { analytics, open, rateLimiter, sessions } from "brinkdb";
import { dashboard, ipKey, pageViews, rateLimit, session } from "brinkdb/hono";
import { Hono } from "hono";
import { bodyLimit } from "hono/body-limit";
import { csrf } from "hono/csrf";
import { secureHeaders } from "hono/secure-headers";
import { MAX_NAME_LENGTH, PAGES, renderPage } from "./page.js";

/** @typedef {import("brinkdb/hono").SessionEnv & import("brinkdb/hono").LimitEnv} Env */
/** @typedef {import("hono").Context<Env>} Context */

const DAY_MS = 86_400_000;
const SELF = ["'self'"];
const POLICY = { defaultSrc: ["'none'"], styleSrc: SELF, formAction: SELF, frameAncestors: SELF };
const style = readFileSync(new URL("style.css", import.meta.url), "utf8");

/** @param {() => number} [clock] */
export function createApp(clock = Date.now) {
  const db = open({ clock });
  const logins = sessions(db, { idle: "30m" });
  const limiter = rateLimiter(db, { name: "page", algorithm: "sliding-log", limit: 5, window: "30s" });
  const site = analytics(db);

  /**
   * @param {Context} c
   * @param {import("brinkdb").LimitResult} [denial]
   */
  async function show(c, denial) {
    const { user } = c.var.session;
    const day = (/** @type {number} */ ago) => new Date(clock() - ago * DAY_MS).toISOString().slice(0, 10);
    const week = { from: day(6), to: day(0) };
    const page = renderPage({
      path: c.req.path,
      user,
      notice: await c.var.session.takeFlash("notice"),
      sessionCount: user ? (await logins.list(user)).length : 0,
      limit: denial ?? c.var.rateLimit ?? (await limiter.peek(ipKey(getConnInfo(c).remote.address ?? ""))),
      refused: denial !== undefined,
      total: await site.count(week),
      top: await site.top(week),
    });
    return c.html(page, denial ? 429 : 200, { "cache-control": "no-store" });
  }

  /**
   * A real site lets in only its administrators.
   * @param {Context} c
   */
  async function authorize(c) {
    if (c.var.session.user) return true;
    await c.var.session.flash("notice", "Log in to see the dashboard.");
    return c.redirect("/", 303);
  }

  /** @type {Hono<Env>} */
  const app = new Hono();
  // Keeps out other sites that point a name of their own at loopback. Put your own host here.
  app.use(async (c, next) => {
    if (/^(127\.0\.0\.1|localhost)(:\d+)?$/i.test(c.req.header("host") ?? "")) return next();
    return c.text("Use 127.0.0.1 or localhost.\n", 403);
  });
  app.use(secureHeaders({ contentSecurityPolicy: POLICY, referrerPolicy: "same-origin" }));
  app.use(csrf(), bodyLimit({ maxSize: 4096 }));

  app.use(pageViews(site));
  app.use(session(logins));
  app.use("/limited", rateLimit(limiter, { denied: show }));
  app.get("/stats", dashboard(site, { authorize }));

  for (const path of PAGES.keys()) app.get(path, (c) => show(c));
  app.get("/style.css", (c) => c.body(style, 200, { "content-type": "text/css" }));
  app.post("/login", async (c) => {
    const user = new URLSearchParams(await c.req.text()).get("name")?.trim() ?? "";
    if (user.length === 0 || user.length > MAX_NAME_LENGTH) {
      return c.text(`Give a name of 1 to ${MAX_NAME_LENGTH} characters.\n`, 400);
    }
    // A real site checks a password here.
    await c.var.session.login(user);
    return c.redirect("/", 303);
  });
  app.post("/logout", async (c) => {
    await c.var.session.logout();
    return c.redirect("/", 303);
  });
  return app;
}
