// Upstash's REST protocol as a Fetch handler.
import { type Channel, channelOf, type Store } from "../../client/store.ts";
import { BrinkError, commandError, invalid } from "../../runtime/error.ts";
import { known, type Size, size, text, wholeNumber } from "../../runtime/options.ts";
import { isBatch, run } from "./commands.ts";
import { events } from "./events.ts";
import { isSubscription } from "./topics.ts";
import { answerJson, bodyOf, parseJson, queryWords, unescaped } from "./wire.ts";

export interface RestOptions {
  /** What callers must send as `Authorization: Bearer`. It gives them every command. */
  token: string;
  /** The path that the handler is mounted on, such as `"/redis"`. Default `"/"`. */
  basePath?: string;
  /** The largest request body. Default 10 MB. */
  maxBody?: Size;
}

const METHODS = ["GET", "HEAD", "POST", "PUT"];
/** These are the store's failures. All others are the request's. */
const OUTAGES = ["CLOSED", "CRASHED", "STORAGE", "CORRUPT", "VERSION", "UNAVAILABLE", "OVERLOADED"];
const decoder = /* @__PURE__ */ new TextDecoder("utf-8", { ignoreBOM: true });

/** @internal Spaces and line ends around it are dropped, as HTTP drops them from a header. */
export function tokenOf(name: string, value: unknown): string {
  const token = text(name, value).trim();
  if (/^[!-~]+$/.test(token)) return token;
  throw invalid(`${name} must be printable ASCII without spaces, to fit in a header`);
}

/** The time that it takes depends only on the length of what was sent. */
function isAuthorized(request: Request, token: string): boolean {
  const given = /^bearer +(.*)/i.exec(request.headers.get("Authorization") ?? "")?.[1] ?? "";
  let difference = given.length ^ token.length;
  for (let at = 0; at < given.length; at++)
    difference |= given.charCodeAt(at) ^ token.charCodeAt(at % token.length);
  return difference === 0;
}

function respond(status: number, body: BodyInit, headers?: Record<string, string>): Response {
  const usual = { "Content-Type": "application/json", "Cache-Control": "no-store" };
  return new Response(body, { status, headers: { ...usual, ...headers } });
}

/** @internal */
export function refuse(status: number, error: string, headers?: Record<string, string>): Response {
  return respond(status, JSON.stringify({ error }), headers);
}

function headerOf(request: Request, name: string, only: string): boolean {
  const value = request.headers.get(name)?.toLowerCase();
  if (value && value !== only) throw commandError(`ERR the header ${name} may only be ${only}`);
  return value === only;
}

async function answer(channel: Channel, request: Request, path: string, maxBody: number): Promise<Response> {
  const [first = "", ...rest] = path.split("/");
  const endpoint = decoder.decode(unescaped(first)).toLowerCase();
  const args = rest.map(unescaped);
  const binary = headerOf(request, "Upstash-Encoding", "base64");
  headerOf(request, "Upstash-Response-Format", "json");
  const body = await bodyOf(request, maxBody);
  if (isSubscription(endpoint)) {
    // Nothing would read the stream, and so nothing would end it.
    if (request.method === "HEAD") return refuse(405, "ERR a subscription takes GET or POST");
    const topics = args.map((topic) => decoder.decode(topic));
    const stream = await events(channel, endpoint, topics, request);
    return respond(200, stream, { "Content-Type": "text/event-stream" });
  }
  const command =
    path === "" || isBatch(endpoint)
      ? parseJson(body)
      : [endpoint, ...args, ...(body.length > 0 ? [body] : []), ...queryWords(new URL(request.url).search)];
  const answered = await run(channel, endpoint, command, binary);
  return respond("error" in answered ? 400 : 200, answerJson(answered));
}

/** A Fetch handler that serves `store` to Upstash's clients. */
export function restHandler(store: Store, options: RestOptions): (request: Request) => Promise<Response> {
  const channel = channelOf("restHandler", store);
  const { basePath = "/", ...given } = known("restHandler", options, ["token", "basePath", "maxBody"]);
  const token = tokenOf("token", given.token);
  const maxBody = wholeNumber("maxBody", size("maxBody", given.maxBody ?? "10mb"), 1, 256 * 1024 * 1024);
  if (!/^\/(?!\/)[^?#]*$/.test(text("basePath", basePath)))
    throw invalid('basePath must be a path, such as "/redis"');
  const base = new URL(basePath, "http://localhost").pathname.replace(/\/?$/, "/");
  return async (request) => {
    if (!isAuthorized(request, token)) {
      const error = "WRONGPASS invalid or missing token; send it as Authorization: Bearer";
      return refuse(401, error, { "WWW-Authenticate": "Bearer" });
    }
    if (!METHODS.includes(request.method))
      return refuse(405, `ERR the method must be one of ${METHODS.join(", ")}`, {
        Allow: METHODS.join(", "),
      });
    const { pathname } = new URL(request.url);
    if (!`${pathname}/`.startsWith(base)) return refuse(404, `ERR the path must start with ${base}`);
    try {
      return await answer(channel, request, pathname.slice(base.length), maxBody);
    } catch (error) {
      if (!(error instanceof BrinkError)) throw error;
      const { code, message } = error;
      const status = OUTAGES.includes(code) ? 503 : code === "TOOLARGE" ? 413 : 400;
      return refuse(status, message.startsWith(code) ? message : `${code} ${message}`);
    }
  };
}
