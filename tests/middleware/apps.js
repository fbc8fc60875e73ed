// One app in each framework, so that one set of tests covers all three.
import { once } from "node:events";
import { request as httpRequest } from "node:http";
import { createAdaptorServer } from "@hono/node-server";
import * as forExpress from "brinkdb/express";
import * as forHono from "brinkdb/hono";
import * as forFetch from "brinkdb/http";
import express from "express";
import { Hono } from "hono";

/** Listens on loopback until the test ends. Gives `send(path, options)`, which can set any header. */
export async function listen(t, app) {
  const server = app.listen(0, "127.0.0.1");
  await once(server, "listening");
  t.after(() => server.close().closeAllConnections());
  const url = `http://127.0.0.1:${server.address().port}`;
  const send = async (path = "/", options = {}) => {
    const [response] = await once(httpRequest(url + path, options).end(), "response");
    const text = Buffer.concat(await response.toArray()).toString();
    return { status: response.statusCode, headers: response.headers, text };
  };
  return Object.assign(send, { url });
}

/** With Node's own `Response`, whose headers can be immutable. */
export function nodeServer(fetch) {
  return createAdaptorServer({ fetch, overrideGlobalObjects: false });
}

async function respond(handle, given) {
  const { status, headers, body = "ok" } = (await handle(given)) ?? {};
  return new Response(body, { status, headers });
}

/**
 * Each takes `limits`, a list of `[limiter, options]`; `logins`, `[sessions, options]`; and `handle`, which gets
 * `{ url, session, limit }` and may return `{ status, headers, body }`. A thrown error gives 500 and its message.
 */
export const FRAMEWORKS = {
  Fetch: {
    header: (request, name) => request.headers.get(name),
    denied: (text) => () => new Response(text, { status: 429 }),
    app({ limits = [], logins, handle = () => {} }) {
      let handler = (request) =>
        respond(handle, {
          url: new URL(request.url),
          session: logins && forFetch.sessionOf(request),
          limit: forFetch.limitOf(request),
        });
      if (logins) handler = forFetch.session(...logins)(handler);
      for (const limit of limits.toReversed()) handler = forFetch.rateLimit(...limit)(handler);
      return nodeServer((...args) =>
        handler(...args).catch(({ message }) => new Response(message, { status: 500 })),
      );
    },
  },
  Hono: {
    header: (c, name) => c.req.header(name),
    denied: (text) => (c) => c.text(text, 429),
    app({ limits = [], logins, handle = () => {} }) {
      const app = new Hono().onError(({ message }, c) => c.text(message, 500));
      for (const limit of limits) app.use(forHono.rateLimit(...limit));
      if (logins) app.use(forHono.session(...logins));
      app.all("*", (c) =>
        respond(handle, { url: new URL(c.req.url), session: c.var.session, limit: c.var.rateLimit }),
      );
      return nodeServer(app.fetch);
    },
  },
  Express: {
    header: (request, name) => request.get(name),
    denied: (text) => (_, response) => response.send(text),
    app({ limits = [], logins, handle = () => {} }) {
      const app = express();
      for (const limit of limits) app.use(forExpress.rateLimit(...limit));
      if (logins) app.use(forExpress.session(...logins));
      app.use(async (request, response) => {
        const {
          status = 200,
          headers,
          body = "ok",
        } = (await handle({
          url: new URL(request.url, "http://localhost"),
          session: logins && forExpress.sessionOf(request),
          limit: forExpress.limitOf(request),
        })) ?? {};
        response.writeHead(status, headers).end(body);
      });
      return app.use(({ message }, _, response, _next) => response.status(500).send(message));
    },
  },
};

/** The headers that send back the first cookie of a response. */
export function cookieOf({ headers }) {
  return { cookie: headers["set-cookie"][0].split(";")[0] };
}

/** Holds a handler at `await pause.here()` until the test calls `resume`. */
export function pause() {
  const [reached, resumed] = [Promise.withResolvers(), Promise.withResolvers()];
  const here = () => {
    reached.resolve();
    return resumed.promise;
  };
  return { here, reached: reached.promise, resume: resumed.resolve };
}
