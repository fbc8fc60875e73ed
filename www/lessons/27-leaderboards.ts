import type { Lesson } from "../lesson.ts";
import { Crowd, Daily, LiveBoard } from "../pictures/boards.tsx";

// Lap times in seconds.
const SATURDAY: Record<string, number> = { ada: 62, bo: 59, cy: 66 };
const SUNDAY: Record<string, number> = { ada: 58, bo: 61, dee: 60 };

export default {
  chapter: "Real uses",
  title: "Leaderboards",
  summary: "A sorted set keeps its players in order, so no read has to sort.",
  setup(store) {
    for (const [key, laps] of Object.entries({ "laps:sat": SATURDAY, "laps:sun": SUNDAY }))
      for (const [driver, seconds] of Object.entries(laps)) store.zadd(key, seconds, driver);
  },
  steps: [
    {
      title: "Always in order",
      text: `Each player is a member of one sorted set. \`ZINCRBY\` adds points and moves the player in the same step, so
        two servers cannot lose each other's points. \`REV\` reads from the highest score down.`,
      commands: [
        "ZADD scores 420 ada 310 bo 150 cy 280 dee 90 eli",
        "ZINCRBY scores 300 cy",
        "ZRANGE scores 0 2 REV WITHSCORES",
      ],
      picture: LiveBoard,
    },
    {
      title: "Where am I?",
      text: `\`ZREVRANK\` gives a player's position, counted from 0 at the top. The rivals are one position to each side.
        An SQL query would count every row above the player. A sorted set takes O(log n) steps, even for the last of
        100,000.`,
      commands: ["ZREVRANK scores ada WITHSCORE", "ZRANGE scores 0 2 REV"],
      picture: Crowd,
      after: 'In Brink this is `board.around("you", 2)`, whose ranks count from 1.',
    },
    {
      title: "Personal bests, and ties",
      text: `\`GT\` changes a score only if the new one is greater, so a bad game costs nothing. \`LT\` does the same for
        lap times. \`CH\` makes the answer 1 for a new record.`,
      commands: [
        "ZADD best 900 ada 700 bo",
        "ZADD best GT CH 650 bo",
        "ZADD best GT CH 900 bo",
        "ZRANGE best 0 -1 REV WITHSCORES",
      ],
      after:
        "Equal scores are ordered by name, not by who was first. `REV` reverses that too, so `bo` leads `ada`.",
    },
    {
      title: "A new board each day",
      text: `Put the day in the key. Nothing has to be reset at midnight, because writes just go to a new key, and a TTL
        clears the old ones. \`ZUNIONSTORE\` adds days up into a week.`,
      commands: [
        "ZADD day:mon 50 ada 80 bo",
        "ZADD day:tue 70 ada 20 cy",
        "EXPIRE day:mon 604800",
        "ZUNIONSTORE week 2 day:mon day:tue",
        "ZRANGE week 0 -1 REV WITHSCORES",
      ],
      picture: Daily,
      after:
        '`leaderboard(db, { name, period: "day" })` picks the key and sets the TTL, in the time zone that you give.',
    },
  ],
  challenge: {
    task: `\`laps:sat\` and \`laps:sun\` hold each driver's best lap of the day, in seconds. Build \`laps:weekend\`, with
      every driver's **fastest** lap of the two days.`,
    hint: "`ZUNIONSTORE` adds scores unless `AGGREGATE` tells it otherwise. The fastest lap is the lowest number.",
    check(store) {
      if (!store.exists("laps:weekend")) return "There is no key `laps:weekend`.";
      const drivers = Object.keys({ ...SATURDAY, ...SUNDAY });
      for (const driver of drivers) {
        const score = store.zscore("laps:weekend", driver);
        if (score === null) return `\`${driver}\` is missing. One day's lap is enough to count.`;
        const fastest = Math.min(
          ...[SATURDAY, SUNDAY].map((laps) => laps[driver] ?? Number.POSITIVE_INFINITY),
        );
        if (Number(score) !== fastest)
          return `\`${driver}\` has ${score}, which is not that driver's fastest lap.`;
      }
      return store.zcard("laps:weekend") === drivers.length || "The board has a driver who did not race.";
    },
    solution: ["ZUNIONSTORE laps:weekend 2 laps:sat laps:sun AGGREGATE MIN"],
    wrong: ["ZUNIONSTORE laps:weekend 2 laps:sat laps:sun"],
  },
  worker: {
    text: "This board starts again each week, and keeps each player's best score.",
    code: `
import { env } from "cloudflare:workers";
import { leaderboard } from "brinkdb";
import { connect } from "brinkdb/cloudflare";
export { BrinkObject } from "brinkdb/cloudflare";

const board = leaderboard(connect(env.BRINK), {
  name: "arcade",
  keep: "best",
  period: "week",
});

export default {
  async fetch() {
    await board.set("ada", 420);
    return Response.json({
      top: await board.top(10),
      near: await board.around("ada", 2),
    });
  },
};`,
  },
} satisfies Lesson;
