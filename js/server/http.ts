// A Fetch handler on a port, for programs and not for web pages.
import { createServer, type IncomingMessage, type ServerResponse } from "node:http";
import { isIP } from "node:net";
import { Readable } from "node:stream";
import { pipeline } from "node:stream/promises";
import { refuse } from "../integrations/upstash/handler.ts";
import { isLoopback, LINGER_MS, listen, withPort } from "./listen.ts";

type Handler = (request: Request) => Promise<Response>;

export interface HttpServer {
  readonly url: string;
  /** Ends the event streams, and sends the replies that are owed. */
  close(): Promise<void>;
}

const MAX_CONNECTIONS = 10_000;

/** A page can reach loopback under a name of its own site, and then need not send `Origin`. */
function isLocalName(host = ""): boolean {
  const name = host.replace(/:\d*$/, "").replace(/^\[(.*)\]$/, "$1");
  return isIP(name) !== 0 || /(^|\.)localhost$/i.test(name);
}

function respond(handler: Handler, incoming: IncomingMessage, address: string, signal: AbortSignal) {
  const { method, url = "", headers } = incoming;
  if (headers.origin !== undefined || headers["sec-fetch-site"] !== undefined)
    return refuse(403, "ERR this server does not answer web pages");
  if (isLoopback(address) && !isLocalName(headers.host))
    return refuse(403, "ERR the Host header must be localhost or an IP address");
  if (!url.startsWith("/") || method === "TRACE") return refuse(400, "ERR the request must be for a path");
  // A body that is refused is left open, so that the refusal can still be sent.
  const chunks = incoming.iterator({ destroyOnReturn: false });
  const source: UnderlyingDefaultSource = {
    async pull(controller) {
      const { done, value } = await chunks.next();
      if (done) controller.close();
      else controller.enqueue(value);
    },
  };
  const body =
    method === "GET" || method === "HEAD" ? null : new ReadableStream(source, { highWaterMark: 0 });
  signal.addEventListener(
    "abort",
    () =>
      void chunks.return?.().then(
        () => incoming.resume(),
        () => {},
      ),
  );
  const init = { method, headers: headers as Record<string, string>, body, signal, duplex: "half" };
  return handler(new Request(`http://localhost${url}`, init));
}

async function send(response: Response, outgoing: ServerResponse): Promise<void> {
  outgoing.statusCode = response.status;
  for (const [name, value] of response.headers) outgoing.setHeader(name, value);
  if (response.headers.get("Content-Type") !== "text/event-stream")
    return void outgoing.end(new Uint8Array(await response.arrayBuffer()));
  // Its reader does not come back on this connection, which would otherwise hold up `close`.
  outgoing.setHeader("Connection", "close");
  await pipeline(Readable.from(response.body as ReadableStream, { highWaterMark: 1 }), outgoing);
}

/** `address` is an IP address. */
export async function serveHttp(handler: Handler, port: number, address: string): Promise<HttpServer> {
  const open = new Set<AbortController>();
  const server = createServer(async (incoming, outgoing) => {
    const ending = new AbortController();
    open.add(ending);
    outgoing.on("close", () => ending.abort());
    try {
      await send(await respond(handler, incoming, address, ending.signal), outgoing);
    } catch {
      // The caller has gone, or the reply is more than a string can hold.
      outgoing.destroy();
    }
    open.delete(ending);
  });
  server.maxConnections = MAX_CONNECTIONS;
  const bound = await listen(server, port, address);
  return {
    url: `http://${withPort(address, bound)}`,
    close: () =>
      new Promise((resolve) => {
        const cutOff = setTimeout(() => server.closeAllConnections(), LINGER_MS);
        server.close(() => resolve(clearTimeout(cutOff)));
        for (const ending of open) ending.abort();
      }),
  };
}
