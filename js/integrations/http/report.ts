// Failures that no caller waits for.

const LOG_EVERY_MS = 60_000;

/** Hands each failure to `onError`, or logs one a minute under `heading`. The result never rejects. */
export function reporter(
  heading: string,
  onError: ((error: unknown) => unknown) | undefined,
): (error: unknown) => Promise<void> {
  let next = 0;
  const logSeldom = (error: unknown): void => {
    if (Date.now() < next) return;
    next = Date.now() + LOG_EVERY_MS;
    console.error(`brinkdb: ${heading.replaceAll("%", "%%")}:`, error);
  };
  return async (error) => {
    try {
      await (onError ?? logSeldom)(error);
    } catch (failure) {
      // Nobody awaits this, and a rejection would end a Node process.
      console.error("brinkdb: onError failed:", failure);
    }
  };
}
