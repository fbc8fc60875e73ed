import { randomBytes } from "node:crypto";
import session from "express-session";
import { compare } from "../measure.js";

const SMALL = { cart: [{ sku: "A-1042", quantity: 2 }], theme: "dark", visits: 1 };
const LARGE = { ...SMALL, seen: Array.from({ length: 100 }, (_, at) => `/products/${at * 37}`) };

async function setUp({ open, sessions }, count, data) {
  const logins = sessions(open());
  const store = new session.MemoryStore();
  const [ours, theirs] = [[], []];
  for (let at = 0; at < count; at++) {
    ours.push((await logins.create({ user: `u${at}`, data })).id);
    theirs.push(randomBytes(24).toString("base64url"));
    store.set(theirs[at], { cookie: new session.Cookie({ maxAge: 1_800_000 }), user: `u${at}`, ...data });
  }
  return {
    logins,
    get: (id) => new Promise((resolve) => store.get(id, (_, found) => resolve(found))),
    set: (id, value) => new Promise((resolve) => store.set(id, value, resolve)),
    brink: { key: (at) => ours[at] },
    peer: { name: "express-session", target: count > 1000 ? 2 : undefined, key: (at) => theirs[at] },
  };
}

async function read(api, count, data) {
  const { logins, get, brink, peer } = await setUp(api, count, data);
  brink.run = async (ids) => {
    for (const id of ids) if (!(await logins.get(id)).user) throw new Error("no session");
  };
  peer.run = async (ids) => {
    for (const id of ids) if (!(await get(id)).user) throw new Error("no session");
  };
  return compare(count, brink, peer);
}

async function change(api, count, data) {
  const { logins, get, set, brink, peer } = await setUp(api, count, data);
  brink.run = async (ids) => {
    for (const id of ids) await logins.update(id, { visits: (await logins.get(id)).data.visits + 1 });
  };
  peer.run = async (ids) => {
    for (const id of ids) {
      const found = await get(id);
      found.visits++;
      await set(id, found);
    }
  };
  return compare(count, brink, peer);
}

export const cases = {
  "session get, 100,000 sessions": (api) => read(api, 100_000, SMALL),
  "session get and update, 100,000 sessions": (api) => change(api, 100_000, SMALL),
  "session get, 1,000 sessions of 2 KB": (api) => read(api, 1000, LARGE),
  "session get and update, 1,000 sessions of 2 KB": (api) => change(api, 1000, LARGE),
};
