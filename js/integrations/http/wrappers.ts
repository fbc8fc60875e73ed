// Limits and sessions around a handler of Workers, Deno or Bun.
import type { RateLimiter } from "../../patterns/limiter/limiter.ts";
import type { LimitResult } from "../../patterns/limiter/result.ts";
import type { Sessions } from "../../patterns/sessions.ts";
import { invalid } from "../../runtime/error.ts";
import { callback } from "../../runtime/options.ts";
import { type FetchLimitOptions, limited } from "../limit/fetch.ts";
import { Gate } from "../limit/gate.ts";
import { cookieFor, Exchange, type SessionMiddlewareOptions } from "../session/exchange.ts";
import type { RequestSession } from "../session/request-session.ts";
import { FetchView } from "./fetch-view.ts";
import type { Answer } from "./headers.ts";

/** Puts itself around a handler, and passes on all that the server gives beside the request. */
export type Wrapper = <R extends Request, Beside extends unknown[], A extends Answer>(
  handler: (request: R, ...beside: Beside) => A | Promise<A>,
) => <Given extends [...Beside, ...unknown[]]>(request: R, ...beside: Given) => Promise<A | Response>;

// Kept beside the request, since Bun and Deno upgrade only the very object that they made.
const results = /* @__PURE__ */ new WeakMap<Request, LimitResult>();
const held = /* @__PURE__ */ new WeakMap<Request, unknown>();

/** Answers 429 in place of the handler once a client is over the limit. */
export function rateLimit(limiter: RateLimiter, options: FetchLimitOptions<Request> = {}): Wrapper {
  const gate = new Gate("rateLimit", limiter, options);
  return (handler) => {
    callback("the handler", handler);
    return (request, ...beside) =>
      limited(gate, options.denied, new FetchView(request, beside), request, (result) => {
        if (result) results.set(request, result);
        return handler(request, ...(beside as never));
      });
  };
}

/** What the innermost limit said of this request. Undefined if it was skipped, or its store failed. */
export function limitOf(request: Request): LimitResult | undefined {
  return results.get(request);
}

/** Gives each request a session, for `sessionOf`. */
export function session<Data extends object>(
  sessions: Sessions<Data>,
  options: SessionMiddlewareOptions = {},
): Wrapper {
  const cookie = cookieFor("session", sessions, options);
  return (handler) => {
    callback("the handler", handler);
    return async (request, ...beside) => {
      const exchange = new Exchange(new FetchView(request, beside), cookie);
      held.set(request, await exchange.load(sessions));
      try {
        return await exchange.finish(await handler(request, ...(beside as never)));
      } catch (error) {
        return exchange.fail(error);
      }
    };
  };
}

export function sessionOf<Data extends object = Record<string, unknown>>(
  request: Request,
): RequestSession<Data> {
  const found = held.get(request);
  if (!found) throw invalid("sessionOf takes the very request that passed through session()");
  return found as RequestSession<Data>;
}
