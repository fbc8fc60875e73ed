// A snapshot on its way in or out keeps the object awake and loaded, so one that stalls must end.
import { BrinkError } from "../../runtime/error.ts";

const STALL_MS = 60_000;

/** The same bytes, and a promise for when they are done with, however that comes about. */
export function watched(source: ReadableStream<Uint8Array>): {
  stream: ReadableStream<Uint8Array>;
  ended: Promise<void>;
} {
  const reader = source.getReader();
  let timer: ReturnType<typeof setTimeout> | undefined;
  let isOver = false;
  let resolve = (): void => {};
  const ended = new Promise<void>((done) => {
    resolve = done;
  });
  const end = (): void => {
    isOver = true;
    clearTimeout(timer);
    reader.cancel().then(resolve, resolve);
  };
  const rearm = (controller: ReadableStreamDefaultController): void => {
    clearTimeout(timer);
    timer = setTimeout(() => {
      controller.error(new BrinkError("CLOSED", "the snapshot was dropped, having stalled for a minute"));
      end();
    }, STALL_MS);
  };
  const stream = new ReadableStream<Uint8Array>({
    start: rearm,
    async pull(controller) {
      rearm(controller);
      const { value } = await reader.read().catch((error) => {
        end();
        throw error;
      });
      if (isOver) return;
      if (value) return controller.enqueue(value);
      controller.close();
      end();
    },
    cancel: end,
  });
  return { stream, ended };
}
