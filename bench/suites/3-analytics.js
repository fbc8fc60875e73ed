import HyperLogLog from "hyperloglog-lite";
import { compare } from "../measure.js";

/** As many registers as Redis has. */
const BITS = 14;
const visitor = (at) => `visitor-${at}`;

function pfadd({ open }, count) {
  const [db, counter] = [open(), HyperLogLog(BITS)];
  const ours = {
    key: visitor,
    run(visitors) {
      for (const id of visitors) db.pfadd("visitors", id);
    },
  };
  return compare(count, ours, {
    name: "hyperloglog-lite",
    target: 3,
    key: visitor,
    run(visitors) {
      for (const id of visitors) counter.add(HyperLogLog.hash(id));
    },
  });
}

/** The same five counts and counters as a view updates in Brink, with the visitor hashed once. */
export function plainTracker() {
  const rows = new Map();
  const bump = (key, hash) => {
    let row = rows.get(key);
    if (!row) {
      row = { views: 0, visitors: HyperLogLog(BITS) };
      rows.set(key, row);
    }
    row.views++;
    row.visitors.add(hash);
  };
  return async ({ path, visitor, referrer }) => {
    const hour = Math.floor(Date.now() / 3_600_000);
    const [day, hash] = [Math.floor(hour / 24), HyperLogLog.hash(visitor)];
    for (const key of [`d${day}`, `h${hour}`, `d${day}${path}`, `h${hour}${path}`, `r${day}${referrer}`])
      bump(key, hash);
  };
}

function track({ open, analytics }, count, pages) {
  const [site, plain] = [analytics(open()), plainTracker()];
  const paths = Array.from({ length: pages }, (_, at) => `/articles/${at}`);
  const referrers = Array.from({ length: 20 }, (_, at) => `https://site-${at}.example/`);
  // Squared, so that a few pages get most of the views.
  const pick = (items) => items[Math.floor(Math.random() ** 2 * items.length)];
  const view = (id) => ({ path: pick(paths), visitor: id, referrer: pick(referrers) });
  const ours = {
    key: visitor,
    async run(visitors) {
      for (const id of visitors) await site.track(view(id));
    },
  };
  return compare(count, ours, {
    name: "Map and hyperloglog-lite",
    target: 2,
    key: visitor,
    async run(visitors) {
      for (const id of visitors) await plain(view(id));
    },
  });
}

export const cases = {
  "pfadd, 100,000 visitors": (api) => pfadd(api, 100_000),
  "pfadd, 1,000 visitors": (api) => pfadd(api, 1000),
  "track, 100,000 visitors, 200 pages": (api) => track(api, 100_000, 200),
  "track, 1,000 visitors, 20 pages": (api) => track(api, 1000, 20),
};
