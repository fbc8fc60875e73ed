// The three jobs, as every runtime runs them. It returns what it saw; consumer.js holds what is expected.

const DAY_MS = 86_400_000;

/** Does no I/O, so that a Worker can call it at the top of its module. */
export function setUp({ open, rateLimiter, sessions, analytics, BrinkError }) {
  const db = open();
  const limiter = rateLimiter(db, { name: "api", algorithm: "sliding-log", limit: 3, window: "1h" });
  const logins = sessions(db);
  const site = analytics(db, { timeZone: "Europe/Berlin" });

  function commands() {
    db.set("greeting", "grüß 🌍", "EX", 3600);
    let refusal;
    try {
      db.hget("greeting", "field");
    } catch (error) {
      refusal = error instanceof BrinkError && error.code;
    }
    const other = open();
    const inOtherStore = other.get("greeting");
    other.close();
    return { stored: db.get("greeting"), refusal, inOtherStore };
  }

  async function limits() {
    const calls = [];
    for (let call = 0; call < 4; call++) calls.push(await limiter.limit("ada"));
    return {
      allowed: calls.map((call) => call.allowed),
      remaining: calls.map((call) => call.remaining),
      retryAfterHours: Math.round(calls[3].retryAfterMs / 3_600_000),
      otherClient: (await limiter.limit("grace")).allowed,
    };
  }

  async function logIn() {
    const guest = await logins.create({ data: { cart: ["tea"], theme: "light" } });
    await logins.update(guest.id, { theme: "dark" });
    const { id } = await logins.rotate(guest.id, { user: "ada" });
    const { user, data } = await logins.get(id);
    const underOldId = await logins.get(guest.id);
    const listed = (await logins.list("ada")).length;
    await logins.destroy(id);
    return { user, data, underOldId, listed, afterLogOut: await logins.get(id) };
  }

  async function pageViews() {
    await site.track({ path: "/", visitor: "ada" });
    await site.track({ path: "/pricing", visitor: "ada" });
    await site.track({ path: "/pricing?plan=pro", visitor: "ada" });
    await site.track({ path: "/pricing", visitor: "grace" });
    const day = (offset) => new Date(Date.now() + offset * DAY_MS).toISOString().slice(0, 10);
    const range = { from: day(-1), to: day(1) };
    return { total: await site.count(range), top: await site.top({ ...range, by: "path" }) };
  }

  const runJobs = async () => ({
    commands: commands(),
    limits: await limits(),
    sessions: await logIn(),
    pageViews: await pageViews(),
  });
  return { db, runJobs };
}
