// A rate limit, sessions and page views, shared by every instance through Deno KV.
import { analytics, rateLimiter, sessions } from "brinkdb";
import { fromKv } from "brinkdb/deno";

const db = fromKv(await Deno.openKv());
const limiter = rateLimiter(db, { name: "site", algorithm: "sliding-log", limit: 30, window: "1m" });
const logins = sessions(db);
const site = analytics(db);

function cookie(value, more = "") {
  return { "Set-Cookie": `session=${value}; HttpOnly; Secure; SameSite=Lax; Path=/${more}` };
}

async function handle(request, { remoteAddr }) {
  const url = new URL(request.url);
  const address = remoteAddr.hostname;
  const id = request.headers.get("Cookie")?.match(/(?:^|;\s*)session=([^;]*)/)?.[1];

  // Made together, so they share one read and one commit.
  const [limit, session] = await Promise.all([limiter.limit(address), logins.get(id)]);
  if (!limit.allowed) {
    const headers = { "Retry-After": `${Math.ceil(limit.retryAfterMs / 1000)}` };
    return new Response("Too many requests\n", { status: 429, headers });
  }

  switch (`${request.method} ${url.pathname}`) {
    case "POST /login": {
      // A real site checks a password here.
      const user = url.searchParams.get("user")?.slice(0, 100) || "guest";
      const [created] = await Promise.all([logins.create({ user }), logins.destroy(id)]);
      return Response.json({ user }, { headers: cookie(created.id) });
    }
    case "POST /logout":
      await logins.destroy(id);
      return Response.json({ user: null }, { headers: cookie("", "; Max-Age=0") });
    case "GET /stats": {
      const today = new Date().toISOString().slice(0, 10);
      const range = { from: today, to: today };
      const [total, top] = await Promise.all([site.count(range), site.top({ ...range, by: "path" })]);
      return Response.json({ ...total, top });
    }
    default:
      await site.track({ path: url.pathname, visitor: session?.user ?? address });
      return Response.json({ user: session?.user ?? null, remaining: limit.remaining });
  }
}

Deno.serve(
  { hostname: Deno.env.get("HOST") ?? "127.0.0.1", port: Number(Deno.env.get("PORT") ?? 8000) },
  handle,
);
