// `brinkdb/hono`: middleware for Hono.

export type { DashboardOptions } from "../integrations/dashboard/dashboard.ts";
export { type LimitEnv, rateLimit, type SessionEnv, session } from "../integrations/hono/middleware.ts";
export { ipKey } from "../integrations/http/address.ts";
export type { FetchLimitOptions } from "../integrations/limit/fetch.ts";
export type { CookieOptions } from "../integrations/session/cookie.ts";
export type { SessionMiddlewareOptions } from "../integrations/session/exchange.ts";
export type { RequestSession } from "../integrations/session/request-session.ts";
export type { PageViewOptions } from "../integrations/views/counter.ts";
export { dashboard, pageViews } from "../integrations/views/hono.ts";
