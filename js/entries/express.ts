// `brinkdb/express`: middleware for Express, and stores for express-session and express-rate-limit.
export { ipKey } from "../integrations/http/address.ts";
