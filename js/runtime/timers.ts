// Waiting, in a way that holds in every runtime.

/** Longer delays overflow, and fire at once. */
export const MAX_DELAY = 2 ** 31 - 1;

/** Lets the event loop turn once, between two slices of work. */
export function nextTurn(): Promise<void> {
  return new Promise((resolve) => (globalThis.setImmediate ?? soon)(() => resolve()));
}

/** Browsers delay a timer by 4 ms, and by a second or more in a background tab, but never a message. */
function soon(action: () => void): void {
  if (!("isSecureContext" in globalThis && "MessageChannel" in globalThis)) return void setTimeout(action);
  const { port1, port2 } = new MessageChannel();
  port1.onmessage = () => {
    port1.close();
    action();
  };
  port2.postMessage(undefined);
}

/** Resolves after `millis`, or earlier when `wake` does. Rejects with the signal's reason. */
export async function sleep(millis: number, signal?: AbortSignal, wake?: Promise<void>): Promise<void> {
  signal?.throwIfAborted();
  let timer: ReturnType<typeof setTimeout> | undefined;
  let abort = (): void => {};
  try {
    await new Promise<void>((resolve, reject) => {
      const wait = (left: number): void => {
        timer = setTimeout(
          () => (left > MAX_DELAY ? wait(left - MAX_DELAY) : resolve()),
          Math.min(left, MAX_DELAY),
        );
      };
      wait(millis);
      abort = () => reject(signal?.reason);
      signal?.addEventListener("abort", abort);
      wake?.then(resolve);
    });
  } finally {
    clearTimeout(timer);
    signal?.removeEventListener("abort", abort);
  }
}
