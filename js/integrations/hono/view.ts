import type { Context } from "hono";
import { FetchView } from "../http/fetch-view.ts";

/** A request as Hono holds it. */
export class HonoView extends FetchView {
  readonly #context: Context;

  constructor(context: Context) {
    super(context.req.raw, [context.env]);
    this.#context = context;
  }

  override waitUntil(work: Promise<unknown>): void {
    try {
      this.#context.executionCtx.waitUntil(work);
    } catch {
      // Hono throws where there is no such context, and there work runs on by itself.
    }
  }
}
