// The same routes through the wrappers and, under /hono, through Hono, for any runtime.
import { open, rateLimiter, sessions } from "brinkdb";
import * as forHono from "brinkdb/hono";
import { rateLimit, session, sessionOf } from "brinkdb/http";
import { Hono } from "hono";

/** `upgrade(request, beside)` accepts a WebSocket that greets with "hello". */
export function appFor(upgrade) {
  const db = open();
  const limiter = rateLimiter(db, { name: "site", algorithm: "sliding-log", limit: 100, window: "1h" });
  const logins = sessions(db);
  let lastKey;
  const key = (_, addressKey) => {
    lastKey = addressKey();
    return lastKey;
  };

  async function route(request, beside, session) {
    const url = new URL(request.url);
    switch (url.pathname.replace("/hono", "")) {
      case "/login":
        await session.login("ada");
        return Response.redirect(new URL("/", url), 303);
      case "/redirect":
        return Response.redirect(new URL("/", url), 303);
      case "/text":
        await session.update({ a: 1 });
        return new Response(new Blob(["<p>"], { type: "text/html" }));
      case "/logout":
        await session.logout();
        return new Response(null, { status: 204 });
      case "/stream": {
        await session.update({ a: 1 });
        // It never ends, so its first part arrives only if nothing waits for the whole.
        return new Response(
          new ReadableStream({ start: (out) => out.enqueue(new TextEncoder().encode("first")) }),
        );
      }
      case "/socket":
        await session.update({ a: 1 });
        return upgrade(request, beside);
      default:
        return Response.json({ user: session.user, key: lastKey });
    }
  }

  const wrapped = rateLimit(limiter, { key })(
    session(logins)((request, beside) => route(request, beside, sessionOf(request))),
  );
  const hono = new Hono()
    .use(forHono.rateLimit(limiter, { key }), forHono.session(logins))
    .all("*", async (c) => (await route(c.req.raw, c.env, c.var.session)) ?? new Response(null));
  return (request, ...beside) => (request.url.includes("/hono/") ? hono.fetch : wrapped)(request, ...beside);
}
