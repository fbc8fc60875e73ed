// A busy site, whose counts must be those of the in-memory store.
import { equal, ok, times } from "../suite/assert.js";

const NOW = Date.parse("2027-01-05T10:00Z");
const clock = () => NOW;
const today = { from: "2027-01-05", to: "2027-01-05" };

async function compare(site, model, range) {
  for (const [method, more] of [
    ["count", {}],
    ["count", { path: "/0" }],
    ["series", {}],
    ["series", { by: "hour", ...today }],
    ["top", { limit: 70 }],
    ["top", { by: "referrer" }],
  ]) {
    equal(await site[method]({ ...range, ...more }), await model[method]({ ...range, ...more }));
  }
}

export const analytics = [
  {
    name: "a day with more long paths and referrers than have rows is counted as in memory",
    async run({ brink, fromKv, kv }) {
      const options = { maxPaths: 600, maxReferrers: 600 };
      const sites = [fromKv(kv, { clock }), brink.open({ clock })].map((db) => brink.analytics(db, options));
      const views = times(700, (at) => ({
        path: `/${at}`.padEnd(at % 50 ? 90 : 1000, "x"),
        referrer: `${at}.example`.padStart(100, "a"),
        visitor: at,
      }));
      for (const site of sites) await Promise.all(views.map((view) => site.track(view)));
      await compare(...sites, today);
    },
  },
  {
    name: "several isolates count a month of views, and thousands of visitors, as in memory",
    async run({ brink, fromKv, kv }) {
      const sites = times(4, () => brink.analytics(fromKv(kv, { clock })));
      const model = brink.analytics(brink.open({ clock }));
      const views = times(6000, (at) => ({
        path: `/${at % 7 ? 0 : at % 20}`,
        referrer: `${at % 3}.example`,
        visitor: at,
        at: NOW - Math.max(0, Math.floor((at - 5700) / 10)) * 86_400_000,
      }));
      await Promise.all(views.flatMap((view, at) => [sites[at % 4].track(view), model.track(view)]));
      await compare(sites[0], model, { from: "2026-11-01", to: "2027-01-05" });
    },
  },
  {
    name: "views that come one at a time use up no more of a site's memory than they store",
    async run({ brink, fromKv, kv }) {
      const site = brink.analytics(fromKv(kv, { clock }), { maxMemory: "24kb" });
      for (let visitor = 0; visitor < 400; visitor++) await site.track({ path: "/", visitor });
      const { views, partial } = await site.count({ ...today, path: "/" });
      ok(views === 400 && !partial, `${views} views`);
    },
  },
];
