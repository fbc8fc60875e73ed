// `brinkdb/express`: middleware for Express, and stores for express-session and express-rate-limit.

export type { DashboardOptions } from "../integrations/dashboard/dashboard.ts";
export {
  type ExpressLimitOptions,
  limitOf,
  rateLimit,
  session,
  sessionOf,
} from "../integrations/express/middleware.ts";
export { RateLimitStore } from "../integrations/express/rate-limit-store.ts";
export { SessionStore, type SessionStoreOptions } from "../integrations/express/session-store.ts";
export { ipKey } from "../integrations/http/address.ts";
export type { CookieOptions } from "../integrations/session/cookie.ts";
export type { SessionMiddlewareOptions } from "../integrations/session/exchange.ts";
export type { RequestSession } from "../integrations/session/request-session.ts";
export type { PageViewOptions } from "../integrations/views/counter.ts";
export { dashboard, pageViews } from "../integrations/views/express.ts";
