// The site's HTTP plumbing: cookies, forms and the checks that every request goes through.

/** @import { IncomingMessage } from "node:http" */
/** @typedef {{ status: number, headers?: Record<string, string>, body?: string }} Reply */

const COOKIE = "brink_session";
/** The only form holds one short name. */
const MAX_BODY_BYTES = 4096;

/** A request that is turned down, with a message for whoever sent it. */
export class Refusal extends Error {
  /**
   * @param {number} status
   * @param {string} message
   */
  constructor(status, message) {
    super(message);
    this.status = status;
  }
}

/**
 * Keeps other sites out, whether they point a name of their own at loopback or post a form to it.
 * @param {IncomingMessage} request
 */
function checkSender({ method, headers: { host = "", origin } }) {
  if (!/^(127\.0\.0\.1|localhost)(:\d+)?$/i.test(host)) throw new Refusal(403, "Use 127.0.0.1 or localhost.");
  if (method === "POST" && origin !== undefined && origin !== `http://${host}`) {
    throw new Refusal(403, "Forms from other sites are not accepted.");
  }
}

/**
 * Makes a `node:http` listener of a function from a request to its reply.
 * @param {(request: IncomingMessage) => Promise<Reply>} handle
 * @returns {import("node:http").RequestListener}
 */
export function listener(handle) {
  return async (request, response) => {
    /** @type {Reply} */
    let reply;
    try {
      checkSender(request);
      reply = await handle(request);
    } catch (error) {
      if (!(error instanceof Refusal)) console.error(error);
      const { status, message } =
        error instanceof Refusal ? error : new Refusal(500, "Something went wrong.");
      reply = {
        status,
        body: `${message}\n`,
        headers: { "content-type": "text/plain", connection: "close" },
      };
    }
    response.writeHead(reply.status, {
      "content-type": "text/html; charset=utf-8",
      "content-security-policy":
        "default-src 'none'; style-src 'self'; form-action 'self'; frame-ancestors 'none'",
      "x-content-type-options": "nosniff",
      "cache-control": "no-store",
      ...reply.headers,
    });
    response.end(reply.body);
  };
}

/** @param {IncomingMessage} request */
export async function readForm(request) {
  let body = Buffer.alloc(0);
  for await (const chunk of request.iterator({ destroyOnReturn: false })) {
    body = Buffer.concat([body, chunk]);
    if (body.length > MAX_BODY_BYTES)
      throw new Refusal(413, `A form may hold at most ${MAX_BODY_BYTES} bytes.`);
  }
  return new URLSearchParams(body.toString());
}

/** @param {IncomingMessage} request */
export function sessionId(request) {
  const cookies = request.headers.cookie?.split(";").map((cookie) => cookie.trim().split("="));
  return cookies?.find(([name]) => name === COOKIE)?.[1];
}

/**
 * Goes to the home page with a new session cookie, or with none.
 * @param {string} [id]
 * @returns {Reply}
 */
export function goHome(id) {
  // A site served over HTTPS would add Secure.
  const cookie = `${COOKIE}=${id ?? "; Max-Age=0"}; Path=/; HttpOnly; SameSite=Lax`;
  return { status: 303, headers: { location: "/", "set-cookie": cookie } };
}
