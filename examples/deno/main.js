// A rate limit, sessions and page views, shared by every instance through Deno KV.
import { analytics, rateLimiter, sessions } from "brinkdb";
import { fromKv } from "brinkdb/deno";
import { dashboard, limitOf, pageViews, rateLimit, session, sessionOf } from "brinkdb/http";

const db = fromKv(await Deno.openKv());
const site = analytics(db);

const withLimit = rateLimit(
  rateLimiter(db, { name: "site", algorithm: "sliding-log", limit: 30, window: "1m" }),
);
const withSession = session(sessions(db));
const withViews = pageViews(site);
// A real site lets in only its administrators.
const stats = dashboard(site, { authorize: (request) => sessionOf(request).user !== null });

function home(user, remaining) {
  const name = (user ?? "guest").replace(/[<&]/g, (char) => `&#${char.charCodeAt(0)};`);
  const form = user
    ? '<form method="post" action="/logout"><button>Log out</button> <a href="/stats">Page views</a></form>'
    : '<form method="post" action="/login"><input name="user" aria-label="Name"> <button>Log in</button></form>';
  const page = `<!doctype html><title>Brink</title><h1>Hello, ${name}</h1><p>${remaining} requests left</p>${form}`;
  return new Response(page, { headers: { "Content-Type": "text/html; charset=utf-8" } });
}

async function handle(request) {
  // Another site's form must not log anybody in or out.
  if (
    request.method === "POST" &&
    (request.headers.get("Sec-Fetch-Site") ?? "same-origin") !== "same-origin"
  ) {
    return new Response("Forbidden\n", { status: 403 });
  }
  switch (`${request.method} ${new URL(request.url).pathname}`) {
    case "GET /":
      return home(sessionOf(request).user, limitOf(request).remaining);
    case "GET /stats":
      return stats(request);
    case "POST /login": {
      // A real site checks a password here.
      const user = new URLSearchParams(await request.text()).get("user")?.trim().slice(0, 100).toWellFormed();
      if (user) await sessionOf(request).login(user);
      break;
    }
    case "POST /logout":
      await sessionOf(request).logout();
      break;
    default:
      return new Response("Not found\n", { status: 404 });
  }
  return new Response(null, { status: 303, headers: { Location: "/" } });
}

Deno.serve(
  { hostname: Deno.env.get("HOST") ?? "127.0.0.1", port: Number(Deno.env.get("PORT") ?? 8000) },
  withLimit(withSession(withViews(handle))),
);
