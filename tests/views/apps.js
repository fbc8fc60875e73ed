// One small site, written for each framework. `/as?...` answers with the status and headers that its query names.
import { once } from "node:events";
import { createServer, request } from "node:http";
import { getRequestListener } from "@hono/node-server";
import { analytics, open } from "brinkdb";
import * as forExpress from "brinkdb/express";
import * as forHono from "brinkdb/hono";
import * as forFetch from "brinkdb/http";
import express from "express";
import { Hono } from "hono";

export const FIREFOX = "Mozilla/5.0 (X11; Linux x86_64; rv:140.0) Gecko/20100101 Firefox/140.0";
export const SAFARI =
  "Mozilla/5.0 (Macintosh; Intel Mac OS X 10_15_7) AppleWebKit/605.1.15 (KHTML, like Gecko) Version/18.0 Safari/605.1.15";
export const NAVIGATION = {
  "user-agent": FIREFOX,
  accept: "text/html,*/*;q=0.8",
  "sec-fetch-dest": "document",
};
export const NOW = Date.parse("2027-01-15T12:00Z");
export const MONTH = { from: "2027-01-01", to: "2027-01-31" };

export function newSite(options) {
  const clock = { now: NOW };
  const db = open({ clock: () => clock.now });
  return { clock, db, site: analytics(db, options) };
}

/** A header that is given as empty is left out. */
const present = (headers) => Object.fromEntries(Object.entries(headers).filter(([, value]) => value));

function answer(url) {
  const asked = url.startsWith("/as") ? new URLSearchParams(url.split("?")[1]) : [];
  const { status = 200, ...headers } = Object.fromEntries(asked);
  return { status: Number(status), headers: present({ "content-type": "text/html", ...headers }) };
}

function respond({ url }) {
  const { pathname, search } = new URL(url);
  return new Response(null, answer(pathname + search));
}

const listen = (fetch) => getRequestListener(fetch, { overrideGlobalObjects: false });

/** Each takes the options of `pageViews` and of `dashboard`, and gives a listener for node:http. */
export const APPS = {
  http(site, counting, showing) {
    const stats = forFetch.dashboard(site, showing);
    const route = (request) => (request.url.includes("/admin/stats") ? stats(request) : respond(request));
    return listen(forFetch.pageViews(site, counting)(route));
  },
  hono(site, counting, showing) {
    const app = new Hono().use(forHono.pageViews(site, counting));
    app.route("/admin", new Hono().all("/stats", forHono.dashboard(site, showing)));
    return listen(app.all("*", (c) => respond(c.req)).fetch);
  },
  express(site, counting, showing) {
    const app = express().disable("x-powered-by").use(forExpress.pageViews(site, counting));
    app.use("/admin", express.Router().use("/stats", forExpress.dashboard(site, showing)));
    return app.use((request, response) => {
      const { status, headers } = answer(request.url);
      response.writeHead(status, headers).end();
    });
  },
};

/** `visit` sends exactly the headers given, which `fetch` would not. */
export async function start(t, listener) {
  const server = createServer(listener).listen(0, "127.0.0.1");
  t.after(() => server.close().closeAllConnections());
  await once(server, "listening");
  const { port } = server.address();
  async function visit(path, headers, method = "GET") {
    const options = {
      host: "127.0.0.1",
      port,
      path,
      method,
      headers: present({ ...NAVIGATION, ...headers }),
    };
    const [response] = await once(request({ ...options, agent: false }).end(), "response");
    const body = Buffer.concat(await response.toArray()).toString();
    return { status: response.statusCode, headers: response.headers, body };
  }
  return { url: `http://127.0.0.1:${port}`, visit };
}
