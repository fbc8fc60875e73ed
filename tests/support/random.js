/** A repeatable source of whole numbers: `random(n)` is from 0 up to, but not including, `n`. */
export function seeded(seed) {
  let state = BigInt(seed);
  return (below) => {
    state = BigInt.asUintN(64, state * 6364136223846793005n + 1442695040888963407n);
    return Number(((state >> 32n) * BigInt(below)) >> 32n);
  };
}
