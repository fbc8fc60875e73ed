// Repeatable sequences of keys for a cache. Each takes the number of popular keys and its own length.
import { seeded } from "./random.js";

/** Ranks from 0, each drawn in proportion to 1 / (rank + 1) ** 0.9. */
function zipf(count) {
  const [random, sums] = [seeded(1), new Float64Array(count)];
  for (let rank = 0, sum = 0; rank < count; rank++) sums[rank] = sum += (rank + 1) ** -0.9;
  return () => {
    const drawn = (random(2 ** 32) / 2 ** 32) * sums[count - 1];
    let [low, high] = [0, count - 1];
    while (low < high) {
      const middle = (low + high) >> 1;
      if (sums[middle] < drawn) low = middle + 1;
      else high = middle;
    }
    return low;
  };
}

function trace(keyAt) {
  return (count, length) => {
    const draw = zipf(count);
    return Array.from({ length }, (_, at) => keyAt(draw(), at, count, length));
  };
}

export const TRACES = {
  Zipf: trace((rank) => `k${rank}`),
  // A third of the requests come in runs of keys that are never asked for again.
  "Zipf with scans": trace((rank, at, count) =>
    Math.floor(at / (count / 10)) % 3 === 2 ? `s${at}` : `k${rank}`,
  ),
  "Zipf whose favourites change": trace((rank, at, _, length) => `k${Math.floor((at * 3) / length)}:${rank}`),
};
