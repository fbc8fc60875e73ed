// The little of `node:assert` that the suite needs, for runtimes without it.

function show(value) {
  return JSON.stringify(value, (_, part) => {
    if (typeof part === "bigint") return { bigint: `${part}` };
    if (part === undefined) return { undefined: true };
    if (part instanceof Uint8Array) return { bytes: [...part] };
    if (part === null || typeof part !== "object" || Array.isArray(part)) return part;
    return Object.fromEntries(Object.entries(part).sort(([a], [b]) => (a < b ? -1 : 1)));
  });
}

export function ok(condition, message = "the condition does not hold") {
  if (!condition) throw new Error(message);
}

export function equal(actual, expected) {
  const [got, wanted] = [show(actual), show(expected)];
  ok(got === wanted, `expected ${wanted.slice(0, 500)}, but got ${got.slice(0, 500)}`);
}

/** Gives the `BrinkError` that `action` throws or rejects with. */
export async function fails(action, code) {
  try {
    await action();
  } catch (error) {
    ok(error?.name === "BrinkError", `expected a BrinkError, but got ${error?.stack ?? error}`);
    ok(
      code === undefined || error.code === code,
      `expected ${code}, but got ${error.code}: ${error.message}`,
    );
    return error;
  }
  throw new Error(`expected ${code ?? "an error"}, but the call succeeded`);
}

export const sleep = (ms) => new Promise((resolve) => setTimeout(resolve, ms));

/** Waits for something that must happen soon, without saying how soon. */
export async function until(condition) {
  for (let tries = 0; !(await condition()); tries++) {
    ok(tries < 1000, `never came true: ${condition}`);
    await sleep(15);
  }
}

export const times = (count, make) => Array.from({ length: count }, (_, at) => make(at));

export async function collect(iterable) {
  const items = [];
  for await (const item of iterable) items.push(item);
  return items;
}

export async function bytesOf(stream) {
  return new Uint8Array(await new Response(stream).arrayBuffer());
}
