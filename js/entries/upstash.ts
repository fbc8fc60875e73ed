// `brinkdb/upstash`: Upstash's REST protocol on any store, in process or over HTTP.
export { type RestOptions, restHandler } from "../integrations/upstash/handler.ts";
export { type Requester, requester } from "../integrations/upstash/requester.ts";
