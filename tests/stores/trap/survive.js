// What every durable store does after a trap. It runs in each store's own runtime.
import { TRAP } from "../../support/trap.js";
import { equal, ok } from "../suite/assert.js";

export async function survive(brink, store, other = store) {
  const [logins, api] = [
    brink.sessions(store),
    brink.rateLimiter(store, { name: "api", limit: 1, window: "1h" }),
  ];
  const { id } = await logins.create({ user: "u1" });
  await api.limit("u1");
  for (let round = 1; round <= 2; round++) {
    await store.incr("count");
    const error = await store.set(TRAP, "v").catch((error) => error);
    equal(error.code, "RESTARTED");
    ok(/safe/.test(error.message) && !/lost/.test(error.message), error.message);
    equal([await store.get("count"), await other.get("count")], [`${round}`, `${round}`]);
    equal([(await logins.get(id)).user, (await api.limit("u1")).allowed], ["u1", false]);
  }
  return "survived";
}
