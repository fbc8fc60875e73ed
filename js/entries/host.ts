// `brinkdb/node`: what needs sockets or files, for Node, Deno and Bun.
export { type ServeOptions, type Server, serve } from "../server/serve.ts";
export type { AsyncDb } from "../stores/async-db.ts";
export { openFile } from "../stores/file/open.ts";
