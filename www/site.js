// A small site with logins, a rate limit and page views, all in one store.
import { readFileSync } from "node:fs";
import { analytics, open, rateLimiter, sessions } from "brinkdb";
import { goHome, listener, Refusal, readForm, sessionId } from "./http.js";
import { MAX_NAME_LENGTH, PAGES, renderPage } from "./page.js";

/** @import { IncomingMessage } from "node:http" */
/** @import { Reply } from "./http.js" */

const DAY_MS = 86_400_000;
const style = readFileSync(new URL("style.css", import.meta.url), "utf8");

/** @param {() => number} [clock] */
export function createSite(clock = Date.now) {
  const db = open({ clock });
  const logins = sessions(db, { idle: "30m" });
  const limiter = rateLimiter(db, { name: "page", algorithm: "sliding-log", limit: 5, window: "30s" });
  const views = analytics(db);

  /** @param {IncomingMessage} request */
  async function endSession(request) {
    const id = sessionId(request);
    if (id) await logins.destroy(id);
  }

  /** @param {IncomingMessage} request */
  async function logIn(request) {
    const user = (await readForm(request)).get("name")?.trim() ?? "";
    if (user.length === 0 || user.length > MAX_NAME_LENGTH) {
      throw new Refusal(400, `Give a name of 1 to ${MAX_NAME_LENGTH} characters.`);
    }
    await endSession(request);
    return goHome((await logins.create({ user })).id);
  }

  /**
   * @param {IncomingMessage} request
   * @param {string} path
   * @returns {Promise<Reply>}
   */
  async function show(request, path) {
    const id = sessionId(request);
    const user = (id && (await logins.get(id))?.user) || undefined;
    const address = request.socket.remoteAddress ?? "";

    // By address, because anyone can log in under a new name.
    const limit = path === "/limited" ? await limiter.limit(address) : await limiter.peek(address);
    const refused = path === "/limited" && !limit.allowed;
    if (!refused) await views.track({ path, visitor: user ? `user ${user}` : `guest ${address}` });

    const day = (/** @type {number} */ ago) => new Date(clock() - ago * DAY_MS).toISOString().slice(0, 10);
    const week = { from: day(6), to: day(0) };
    const body = renderPage({
      path,
      user,
      sessionCount: user ? (await logins.list(user)).length : 0,
      limit,
      refused,
      total: await views.count(week),
      top: await views.top({ ...week, by: "path" }),
    });
    if (!refused) return { status: 200, body };
    return { status: 429, body, headers: { "retry-after": String(Math.ceil(limit.retryAfterMs / 1000)) } };
  }

  return listener(async (request) => {
    const path = request.url?.split("?")[0] ?? "/";
    const route = `${request.method === "HEAD" ? "GET" : request.method} ${path}`;
    if (route === "GET /style.css")
      return { status: 200, body: style, headers: { "content-type": "text/css" } };
    if (route === "POST /login") return logIn(request);
    if (route === "POST /logout") return endSession(request).then(() => goHome());
    if (route === `GET ${path}` && PAGES.has(path)) return show(request, path);
    throw new Refusal(404, "There is no such page.");
  });
}
