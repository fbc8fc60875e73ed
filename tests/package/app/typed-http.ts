// The Fetch wrappers need no framework's types.
import { analytics, open, rateLimiter, sessions } from "brinkdb";
import { pageViews, rateLimit, session, sessionOf } from "brinkdb/http";

const db = open();
const withLimit = rateLimit(rateLimiter(db, { name: "api", limit: 10, window: "1m" }), {
  key: (request, addressKey) => request.headers.get("user") ?? addressKey(),
});
const withSession = session(sessions(db));
const withViews = pageViews(analytics(db));

type Worker = { fetch(request: Request, env: { NAME: string }, context: object): Promise<Response> };

export const inferred: Worker = {
  fetch: withLimit(withSession(withViews((request) => new Response(sessionOf(request).user)))),
};
export const annotated: Worker = {
  fetch: withLimit(withSession((_: Request, env: { NAME: string }) => new Response(env.NAME))),
};

// @ts-expect-error: a cart holds text
sessionOf<{ cart: string[] }>(new Request("")).update({ cart: [1] });
