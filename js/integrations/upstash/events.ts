// A subscription as a stream of server-sent events.
import type { Channel } from "../../client/store.ts";
import { sleep } from "../../runtime/timers.ts";
import { utf8 } from "../../runtime/writer.ts";
import { listen } from "./topics.ts";

/** Messages cannot be paused, so a reader that falls this many characters behind is dropped. */
const DROP_AT = 16 * 1024 * 1024;
/** Proxies close a silent stream, and some runtimes notice that a reader has gone only when they write. */
const BEAT_MS = 20_000;
const BREAKS = /[\r\n]/g;

/**
 * Upstash's client takes each line for an event, so a line break would cut a message short and let its rest pose
 * as another. The client parses payloads as JSON, and gets the same value back from this.
 */
function onOneLine(payload: string): string {
  if (payload.search(BREAKS) < 0) return payload;
  try {
    JSON.parse(payload);
    return payload.replace(BREAKS, " ");
  } catch {
    return JSON.stringify(payload);
  }
}

function eventOf(fields: string[]): string {
  const names = fields.slice(0, -1).join().replace(BREAKS, encodeURIComponent);
  return `data: ${names},${onOneLine(fields.at(-1) as string)}\n\n`;
}

/** Resolves once messages flow. The stream ends when the request is aborted, or when the subscription is lost. */
export async function events(
  channel: Channel,
  endpoint: string,
  topics: string[],
  request: Request,
): Promise<ReadableStream<Uint8Array>> {
  // Only `pull` touches the stream, since on Workers a message may arrive in another request.
  let unsent = "";
  let isOver = false;
  let isCancelled = false;
  let wake = (): void => {};
  let stop = (): void => {};
  const end = (): void => {
    isOver = true;
    // This also holds the request, whose signal Node would no longer fire once that is collected.
    request.signal.removeEventListener("abort", end);
    // The engine may be in the middle of a command.
    queueMicrotask(stop);
    wake();
  };
  stop = await listen(channel, endpoint, topics, {
    hear(fields) {
      if (unsent.length > DROP_AT) end();
      if (!isOver) unsent += eventOf(fields);
      wake();
    },
    lose: end,
  });
  if (isOver || request.signal.aborted) end();
  else request.signal.addEventListener("abort", end);
  const source: UnderlyingDefaultSource<Uint8Array> = {
    async pull(controller) {
      if (unsent === "" && !isOver)
        await sleep(BEAT_MS, undefined, new Promise((resolve) => (wake = resolve)));
      if (isCancelled) return;
      if (unsent === "" && isOver) return controller.close();
      const chunk = utf8(unsent || ":\n\n");
      unsent = "";
      controller.enqueue(chunk);
    },
    cancel() {
      isCancelled = true;
      end();
    },
  };
  return new ReadableStream(source, { highWaterMark: 0 });
}
