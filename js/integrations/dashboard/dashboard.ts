// The dashboard, for any framework: a method and an address in, a Response out.
import type { Analytics } from "../../patterns/analytics/analytics.ts";
import { BrinkError, invalid, kindOf } from "../../runtime/error.ts";
import { callback, known, text } from "../../runtime/options.ts";
import { checkSite, UNCOUNTED } from "../views/site.ts";
import { csvOf } from "./csv.ts";
import { type Frame, problemPage, reportPage } from "./page.ts";
import { queryOf } from "./query.ts";
import { reportOf } from "./report.ts";
import { STYLE } from "./style.ts";

type Verdict = boolean | null | undefined | Response;

export interface DashboardOptions<R, Beside extends unknown[] = []> {
  /** Runs for every request. `true` lets it in, a Response is sent in the dashboard's place, and `false` gives 403. */
  authorize: (request: R, ...beside: Beside) => Verdict | Promise<Verdict>;
  /** The page's heading. Default `"Page views"`. */
  title?: string;
}

const USUAL_DAYS = 30;
const HEADERS = {
  "cache-control": "no-store",
  "content-security-policy":
    "default-src 'none'; style-src 'self'; form-action 'self'; base-uri 'none'; frame-ancestors 'self'",
  "referrer-policy": "same-origin",
  "x-content-type-options": "nosniff",
  "x-robots-tag": "noindex",
  [UNCOUNTED]: "1",
};

function reply(status: number, type: string, body: string, more?: Record<string, string>): Response {
  const headers = { ...HEADERS, "content-type": `text/${type}; charset=utf-8`, ...more };
  return new Response(body, { status, headers });
}

/** A copy, since the headers of a redirect cannot be changed. */
function uncounted(response: Response): Response {
  const copy = new Response(response.body, response);
  copy.headers.set(UNCOUNTED, "1");
  return copy;
}

async function show(site: Analytics, title: string, params: URLSearchParams): Promise<Response> {
  const { channel, settings } = site.parts;
  const { calendar, retention, timeZone } = settings;
  const now = channel.now();
  const [today, oldest] = [calendar.hourAt(now).day, calendar.hourAt(now - retention).day];
  const frame: Frame = { title, timeZone, params, today, oldest };
  try {
    const query = queryOf(params, today, Math.min(USUAL_DAYS, today - oldest + 1));
    const { csv, range } = query;
    if (!csv) return reply(200, "html", reportPage(frame, query, await reportOf(site, query)));
    return reply(200, "csv", await csvOf(site, query, csv), {
      "content-disposition": `attachment; filename="${csv}-${range.from}-to-${range.to}.csv"`,
    });
  } catch (error) {
    if (!(error instanceof BrinkError)) throw error;
    const [status, heading] =
      error.code === "INVALID" ? [400, "That cannot be shown"] : [503, "The store did not answer"];
    if (params.has("csv")) return reply(status, "plain", `${heading}: ${error.message}\n`);
    return reply(status, "html", problemPage(frame, heading, error.message));
  }
}

/** `args` are the framework's own, for `authorize`. Of `url`, only the query matters. */
export function dashboardOf<R, Beside extends unknown[]>(
  site: Analytics,
  options: DashboardOptions<R, Beside>,
): (method: string, url: string, ...args: [R, ...Beside]) => Promise<Response> {
  checkSite("dashboard", site);
  const given = known("dashboard", options ?? {}, ["authorize", "title"]);
  if (given.authorize === undefined) {
    throw invalid("dashboard needs authorize, a function that returns true for those who may see it");
  }
  const authorize = callback("authorize", given.authorize);
  const title = text("title", given.title ?? "Page views");

  async function answer(method: string, url: string, args: [R, ...Beside]): Promise<Response> {
    const verdict = await authorize(...args);
    if (!verdict) return reply(403, "plain", "You may not see this page.\n");
    if (verdict !== true) {
      // Not instanceof: @hono/node-server replaces the global class.
      if (typeof verdict.headers?.get === "function" && verdict.status) return uncounted(verdict);
      throw invalid(`authorize must return true, false or a Response, not ${kindOf(verdict)}`);
    }
    if (method !== "GET" && method !== "HEAD")
      return reply(405, "plain", "Use GET.\n", { allow: "GET, HEAD" });
    const params = new URLSearchParams(/\?[^#]*/.exec(url)?.[0]);
    if (!params.has("style")) return show(site, title, params);
    return reply(200, "css", STYLE, { "cache-control": "private, max-age=31536000, immutable" });
  }

  return async (method, url, ...args) => {
    const response = await answer(method, url, args);
    return method === "HEAD" ? new Response(null, response) : response;
  };
}
