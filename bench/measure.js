// How things are timed and weighed.

const BATCH = 5000;
const RACE_MS = 1200;
const FEWEST_ROUNDS = 3;
const MOST_ROUNDS = 60;

/**
 * Yields false for each round that warms up, which take a third of the time, and then true for each that counts.
 * However slow they are, there is one of the first and three of the second.
 */
export function* rounds(millis, most = MOST_ROUNDS) {
  for (const counts of [false, true]) {
    const end = performance.now() + (millis * (counts ? 2 : 1)) / 3;
    const fewest = counts ? FEWEST_ROUNDS : 1;
    for (let done = 0; done < fewest || (done < most && performance.now() < end); done++) yield counts;
  }
}

export function median(values) {
  return values.toSorted((a, b) => a - b)[values.length >> 1];
}

/** A flat string that the engine has never hashed or interned, as one that comes off a request is. */
export function fresh(text) {
  return text.split("").join("");
}

export function address(index) {
  const bits = Math.imul(index + 1, 0x9e3779b1);
  return `${bits >>> 24}.${(bits >>> 16) & 255}.${(bits >>> 8) & 255}.${bits & 255}`;
}

/**
 * The median nanoseconds a call for each contender. Each has its own loop, `run(keys)`, and `key(index)`.
 * All `count` keys are used once first. Then contenders take turns, so that noise hits them alike.
 */
export async function race(count, contenders, { millis = RACE_MS, batch = BATCH } = {}) {
  const times = contenders.map(() => []);
  for (const { run, key } of contenders) await run(Array.from({ length: count }, (_, at) => fresh(key(at))));
  for (const counts of rounds(millis)) {
    for (const [at, { run, key }] of contenders.entries()) {
      const keys = Array.from({ length: batch }, () => fresh(key(Math.floor(Math.random() * count))));
      const start = performance.now();
      await run(keys);
      if (counts) times[at].push(((performance.now() - start) * 1e6) / batch);
    }
  }
  return times.map(median);
}

/** Races Brink against `peers`, each with a `name` and a `target` ratio, and gives the rows. */
export async function compare(count, ours, ...peers) {
  const [time, ...theirs] = await race(count, [ours, ...peers]);
  return peers.map(({ name, target }, at) => ({
    unit: "ns",
    ours: time,
    peer: name,
    theirs: theirs[at],
    target,
  }));
}

/** The JavaScript heap and buffers that `build` leaves behind, plus the wasm memory if it returns a store. */
export async function weigh(build) {
  const used = () => {
    globalThis.gc();
    globalThis.gc();
    const { heapUsed, arrayBuffers } = process.memoryUsage();
    return heapUsed + arrayBuffers;
  };
  // Once for nothing, so that loading and compiling code is not weighed.
  await (async () => void (await build()))();
  // A peer's timer may hold on to what was built.
  await new Promise((resolve) => setTimeout(resolve, 10));
  const before = used();
  const kept = await build();
  return used() - before + (kept.stats?.().wasmBytes ?? 0);
}

/** The longest turn of the event loop, in milliseconds, while `step` is called once a turn until it is done. */
export async function longestStall(step) {
  let longest = 0;
  for (let done = false; !done; ) {
    const start = performance.now();
    done = step();
    await new Promise(setImmediate);
    longest = Math.max(longest, performance.now() - start);
  }
  return longest;
}
