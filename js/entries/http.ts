// `brinkdb/http`: wrappers for handlers that take a Fetch `Request`.
export { ipKey } from "../integrations/http/address.ts";
export { type ClientIpOptions, clientIp, type TrustedProxies } from "../integrations/http/client.ts";
