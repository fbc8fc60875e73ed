// What the middleware and the dashboard share.
import type { Analytics } from "../../patterns/analytics/analytics.ts";
import { invalid, kindOf } from "../../runtime/error.ts";

/** A response with this header is not counted. Unlike a mark on the object, it survives every framework. */
export const UNCOUNTED = "x-uncounted";

export function checkSite(owner: string, site: Analytics): Analytics {
  if (site?.parts) return site;
  throw invalid(`${owner} takes a site first, such as analytics(store), not ${kindOf(site)}`);
}
