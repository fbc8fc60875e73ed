// An hour of writes, deletions and expiry on a simulated clock. Wasm memory never shrinks, so holes would add up.
const SECONDS = 3600;
const WRITES_A_SECOND = 150;
const KEYS = 200_000;
const BYTES = new Uint8Array(102_400).fill(120);

const below = (limit) => Math.floor(Math.random() * limit);
/** Every order of magnitude is as likely as any other. */
const between = (least, most) => Math.floor(least * (most / least) ** Math.random());
const mixed = () => (Math.random() < 0.01 ? between(4096, BYTES.length) : between(16, 4096));
/** What is freed is then of the wrong size for what comes next. */
const shifting = (second) => between(1, 4) * [40, 400, 100, 1000, 16, 600][Math.floor(second / 600)];

function write(db, value) {
  const [kind, id, ttl] = [below(20), below(KEYS), between(60, 1800)];
  if (kind < 14) return db.set(`k${id}`, value, "EX", ttl);
  if (kind === 14) return db.del(`k${id}`);
  const key = `c${kind}:${id % 1000}`;
  if (kind === 15) db.hset(key, `f${below(50)}`, value);
  else if (kind === 16) db.rpush(key, value);
  else if (kind === 17) db.zadd(key, id, `m${id}`);
  else if (kind === 18) db.xadd(key, "MAXLEN", 20, "*", "f", value);
  else db.append(key, value);
  return db.expire(key, ttl, "NX");
}

function churn({ open }, detail, size, options) {
  let [now, peak] = [1.8e12, 0];
  const db = open({ clock: () => now, ...options });
  for (let second = 0; second < SECONDS; second++, now += 1000) {
    for (let at = 0; at < WRITES_A_SECOND; at++) write(db, BYTES.subarray(0, size(second)));
    // No timer runs in this loop, and `stats` does the upkeep in its place.
    peak = Math.max(peak, db.stats().usedBytes);
  }
  const ours = db.stats().wasmBytes / peak;
  db.close();
  return { detail: `${detail}, ${Math.round(peak / 2 ** 20)} MB`, unit: "x", ours, bound: 1.3 };
}

export const cases = {
  "wasm memory over peak data, after an hour of churn": (api) => [
    churn(api, "mixed sizes", mixed),
    churn(api, "shifting sizes", shifting),
    churn(api, "evicting", mixed, { maxMemory: "32mb", eviction: "allkeys-lru" }),
  ],
};
