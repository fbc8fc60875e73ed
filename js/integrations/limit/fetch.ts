// The limit around anything that answers with a Fetch `Response`.
import type { LimitResult } from "../../patterns/limiter/result.ts";
import { type Answer, amend } from "../http/headers.ts";
import type { RequestView } from "../http/view.ts";
import { type Gate, type LimitOptions, REFUSAL_HEADERS } from "./gate.ts";

export interface FetchLimitOptions<R> extends LimitOptions<R> {
  /** Makes the response to a denied request. The limit's headers are added to it. */
  denied?: (request: R, result: LimitResult) => Response | Promise<Response>;
}

/** @internal */
export async function limited<R, A extends Answer>(
  gate: Gate<R>,
  denied: FetchLimitOptions<R>["denied"],
  view: RequestView,
  request: R,
  proceed: (result: LimitResult | undefined) => A | Promise<A>,
): Promise<A | Response> {
  const verdict = await gate.enter(view, request);
  const { result, refusal } = verdict;
  let response: A | Response;
  if (refusal) {
    response =
      denied && result
        ? await denied(request, result)
        : new Response(refusal.text, { status: refusal.status, headers: REFUSAL_HEADERS });
  } else {
    let failed = true;
    try {
      response = await proceed(result);
      failed = response !== undefined && response.status >= 400;
    } finally {
      // Before the response, so that the client's next request finds its quota back.
      if (gate.refunds) await gate.leave(verdict, failed);
    }
  }
  return result ? amend(response, (headers) => gate.describe(result, headers)) : response;
}
