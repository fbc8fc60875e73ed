// `brinkdb/hono`: middleware for Hono.
export { ipKey } from "../integrations/http/address.ts";
