// `brinkdb/http`: wrappers for handlers that take a Fetch `Request`.

export type { DashboardOptions } from "../integrations/dashboard/dashboard.ts";
export { ipKey } from "../integrations/http/address.ts";
export { type ClientIpOptions, clientIp, type TrustedProxies } from "../integrations/http/client.ts";
export { limitOf, rateLimit, session, sessionOf, type Wrapper } from "../integrations/http/wrappers.ts";
export type { FetchLimitOptions } from "../integrations/limit/fetch.ts";
export type { CookieOptions } from "../integrations/session/cookie.ts";
export type { SessionMiddlewareOptions } from "../integrations/session/exchange.ts";
export type { RequestSession } from "../integrations/session/request-session.ts";
export type { PageViewOptions } from "../integrations/views/counter.ts";
export { dashboard, pageViews } from "../integrations/views/fetch.ts";
