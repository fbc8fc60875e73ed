// `brinkdb/ioredis`: ioredis on a store in this process, for Node, Deno and Bun.
export { type Connector, connector } from "../server/connector.ts";
