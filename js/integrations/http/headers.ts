// Changing a response's headers.

/** The part of `Headers` that the middleware uses, so that Express can offer it too. */
export interface HeaderBag {
  get(name: string): string | null | undefined;
  set(name: string, value: string): void;
  append(name: string, value: string): void;
  delete(name: string): void;
  keys(): Iterable<string>;
}

/** What a Fetch handler returns. Bun's returns nothing once it has upgraded to a WebSocket. */
export type Answer = Response | undefined;

/**
 * Gives `response` with the change, or a copy if its headers are immutable. A change that is `secret` always goes
 * on a copy, since a handler may return one empty response to everybody.
 */
export function amend<A extends Answer>(response: A, change: (headers: Headers) => void, secret = false): A {
  if (!response) return response;
  // Neither an upgrade nor a network error can be made anew.
  const canCopy = response.status >= 200;
  if (!(secret && canCopy)) {
    try {
      change(response.headers);
      return response;
    } catch (error) {
      // Trying is the only way to learn that headers are immutable.
      if (!(error instanceof TypeError)) throw error;
      if (!canCopy) return response;
    }
  }
  // Headers first: Bun works out a body's Content-Type only until the body is read.
  const headers = new Headers(response.headers);
  const copy = new Response(response.body, response);
  for (const [name, value] of headers) if (!copy.headers.has(name)) copy.headers.set(name, value);
  change(copy.headers);
  return copy as A;
}
