// Each group's main commands on 10,000 elements and on ten times as many, against what Redis documents.
import { race } from "../measure.js";

const SIZES = [10_000, 100_000];
const MILLIS = 75;
/** The most that ten times the size may cost, with room for data that no longer fits the processor's cache. */
const BOUNDS = { "O(1)": 3, "O(log N)": 4, "O(N)": 25, "O(N log N)": 30 };

/**
 * `fill` runs for each element, and `after` once. `#` is an element's number, `@` an angle made from it, and `N`
 * the size. Commands joined by `&` are timed together, and leave the size as it was.
 */
const GROUPS = [
  {
    fill: "SET k# 1",
    "O(1)": "GET k#, DEL k# & SET k# 1, EXPIRE k# 9#00, RANDOMKEY, SCAN 0",
    "O(N)": "KEYS *x",
  },
  {
    fill: "APPEND s 0123456789",
    "O(1)": "SETRANGE s # x, SETBIT s # 1, BITFIELD s INCRBY u8 # 1",
    "O(N)": "BITCOUNT s, BITOP XOR t s s",
  },
  {
    fill: "HSET h f# 1",
    "O(1)": "HGET h f#, HDEL h f# & HSET h f# 1, HRANDFIELD h, HEXPIRE h 9#00 FIELDS 1 f#",
    "O(N)": "HGETALL h",
  },
  {
    fill: "RPUSH l m#",
    "O(1)": "RPUSH l m# & LPOP l, LPUSH l m# & LTRIM l 0 -2",
    "O(N)": "LINDEX l #, LPOS l none",
    "O(N log N)": "SORT l ALPHA",
  },
  {
    fill: "SADD s m# & SADD n #",
    after: "SADD one m1",
    "O(1)": "SISMEMBER s m#, SREM n # & SADD n #, SRANDMEMBER s 5, SINTER s one",
    "O(N)": "SUNION s n",
  },
  {
    fill: "ZADD z # m#",
    "O(1)": "ZSCORE z m#",
    "O(log N)": "ZINCRBY z 7 m#, ZRANK z m#, ZRANGE z # #, ZCOUNT z # +inf",
    "O(N log N)": "ZUNIONSTORE u 2 z z",
  },
  {
    fill: "XADD x #-1 f v & XADD y * f v",
    after: "XGROUP CREATE x g 0 & XREADGROUP GROUP g c STREAMS x >",
    "O(1)": "XADD y MAXLEN N * f v, XPENDING x g",
    "O(log N)": "XRANGE x # + COUNT 10, XCLAIM x g d 0 #-1",
  },
  { fill: "GEOADD g @ 0 m#", "O(log N)": "GEOADD g @ 0 m#, GEOSEARCH g FROMMEMBER m# BYRADIUS 1 m" },
  { fill: "PFADD p m# & PFADD q n#", "O(1)": "PFADD p m#, PFCOUNT p q" },
];

/** Gives `run(number)`. */
function runner(db, size, text) {
  const word = (pattern) => {
    if (pattern === "@") return (at) => at / 1000;
    const [before, after] = pattern.split("#");
    if (after !== undefined) return (at) => before + at + after;
    return () => (pattern === "N" ? size : pattern);
  };
  const commands = text.split(" & ").map((command) => command.split(" ").map(word));
  return (at) => {
    for (const words of commands) db.call(...words.map((make) => make(at)));
  };
}

async function growth({ open }) {
  const rows = [];
  for (const { fill, after, ...timed } of GROUPS) {
    const stores = SIZES.map((size) => {
      const db = open();
      const add = runner(db, size, fill);
      for (let at = 0; at < size; at++) add(at);
      if (after) runner(db, size, after)();
      return { db, size };
    });
    for (const [order, commands] of Object.entries(timed)) {
      for (const command of commands.split(", ")) {
        const contenders = stores.map(({ db, size }) => {
          const run = runner(db, size, command);
          return {
            key: () => "",
            run: (turns) => turns.forEach(() => void run(Math.floor(Math.random() * size))),
          };
        });
        const batch = order.startsWith("O(N") && !command.includes("#") ? 1 : 200;
        const [small, large] = await race(1, contenders, { millis: MILLIS, batch });
        const names = command.split(" & ").map((part) => part.split(" ")[0]);
        const cell = (column) => ["Growth", `${names.join(" and ")}, ${order}`, column];
        rows.push(
          { cell: cell("10,000 elements"), unit: "µs", ours: small / 1000 },
          { cell: cell("100,000 elements"), unit: "µs", ours: large / 1000 },
          { cell: cell("Growth"), unit: "x", ours: large / small, bound: BOUNDS[order] },
        );
      }
    }
    for (const { db } of stores) db.close();
  }
  return rows;
}

export const cases = { "growth at ten times the size": growth };
