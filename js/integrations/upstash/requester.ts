// @upstash/redis on a store, with no HTTP in between.
import { type Channel, channelOf, type Store } from "../../client/store.ts";
import type { BrinkError } from "../../runtime/error.ts";
import { run } from "./commands.ts";
import { isSubscription, listen } from "./topics.ts";

interface UpstashRequest {
  path?: string[] | undefined;
  body?: unknown;
  onMessage?: ((event: string) => void) | undefined;
  signal?: AbortSignal | undefined;
}

/** What `new Redis()` of @upstash/redis takes in the place of a URL and a token. */
export interface Requester {
  request<Result = unknown>(request: UpstashRequest): Promise<{ result?: Result; error?: string }>;
}

/** Settles when the subscription ends, since a rejection is the only way to tell the client that it was lost. */
function subscription(channel: Channel, { path = [], onMessage, signal }: UpstashRequest): Promise<unknown> {
  return new Promise((resolve, reject) => {
    const end = (): void => resolve({ result: 1 });
    listen(channel, path[0] as string, path.slice(1), {
      hear: (fields) => queueMicrotask(() => signal?.aborted || onMessage?.(fields.join())),
      lose: (error) => ((error as BrinkError).code === "CLOSED" ? end() : reject(error)),
    }).then((stop) => {
      const leave = (): void => {
        stop();
        end();
      };
      if (signal?.aborted) leave();
      else signal?.addEventListener("abort", leave, { once: true });
    }, reject);
  });
}

/** Runs @upstash/redis on `store`: `new Redis(requester(store))`. */
export function requester(store: Store): Requester {
  const channel = channelOf("requester", store);
  return {
    async request(request) {
      const endpoint = request.path?.[0] ?? "";
      if (isSubscription(endpoint)) return subscription(channel, request) as never;
      request.signal?.throwIfAborted();
      return run(channel, endpoint, request.body, false) as never;
    },
  };
}
