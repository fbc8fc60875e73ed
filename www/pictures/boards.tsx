// Leaderboards: the learner's own, one with a crowd on it, and one for each day.
import { type BoardEntry, type Leaderboard, leaderboard } from "brinkdb";
import { useLayoutEffect, useMemo, useState } from "preact/hooks";
import {
  Button,
  Controls,
  count,
  duration,
  Figure,
  type PictureProps,
  percent,
  Slider,
  Stat,
  Stats,
  useInterval,
} from "../kit/index.ts";
import { toned } from "./lanes.tsx";
import { type Breathe, inSlices, useWork } from "./work.ts";
import "./boards.css";

const PLAYERS = ["ada", "bo", "cy", "dee", "eli"];

function points(): number {
  return 10 * Math.ceil(Math.random() * 40);
}

interface BoardProps {
  label: string;
  entries: readonly BoardEntry[];
  /** The room to keep, so that the page does not jump. */
  rows: number;
  /** The score of a full bar. By default the highest shown. */
  full?: number;
  marked?: string;
}

function Board({ label, entries, rows, full = entries[0]?.score, marked }: BoardProps) {
  return (
    <div class="board" style={{ "--rows": Math.max(rows, entries.length) }}>
      {entries.length === 0 && <p>No scores</p>}
      <ol aria-label={label}>
        {entries.map(({ member, score, rank }, at) => (
          <li
            key={member}
            style={{
              ...toned((marked ? member === marked : rank === 1) ? "accent" : "blue"),
              "--at": at,
              "--share": percent(Math.min(Math.max(score / full, 0), 1) || 0, 1),
            }}
          >
            <small>{count(rank)}</small> <span>{member}</span> <b>{score.toLocaleString("en")}</b>
          </li>
        ))}
      </ol>
    </div>
  );
}

export function LiveBoard({ store, run }: PictureProps) {
  const flat = store.type("scores") === "zset" ? store.zrange("scores", 0, 7, "REV", "WITHSCORES") : [];
  const entries = Array.from({ length: flat.length / 2 }, (_, at) => ({
    rank: at + 1,
    member: flat[2 * at],
    score: Number(flat[2 * at + 1].replace("inf", "Infinity")),
  }));
  const play = (): void => run(PLAYERS.map((player) => `ZINCRBY scores ${points()} ${player}`).join("\n"));
  return (
    <Figure title="The highest scores">
      <Board label="The highest scores" entries={entries} rows={PLAYERS.length} />
      <Controls>
        <Button kind="primary" onClick={play}>
          Play a round
        </Button>
      </Controls>
    </Figure>
  );
}

const CROWD = 100_000;
const TOP_SCORE = 100_000;

/** Most scores are near the middle. */
function middling(): number {
  return Math.floor(((Math.random() + Math.random() + Math.random()) / 3) * TOP_SCORE);
}

export function Crowd({ open }: PictureProps) {
  const [board, setBoard] = useState<Leaderboard>();
  const [score, setScore] = useState(60_000);
  const [view, setView] = useState<{ score: number; near: BoardEntry[]; size: number }>();
  const work = useWork();
  const fill = async (breathe: Breathe): Promise<void> => {
    const store = open();
    await inSlices(breathe, ["player", 1, CROWD], (players) =>
      store.call(
        "ZADD",
        "board:arcade:all",
        players.flatMap((player) => [middling(), player]),
      ),
    );
    setBoard(leaderboard(store, { name: "arcade" }));
  };
  useLayoutEffect(() => void work.start(fill), []);
  useLayoutEffect(() => {
    void board?.set("you", score).then(async () => {
      setView({ score, near: await board.around("you", 2), size: await board.size() });
    });
  }, [board, score]);

  const rank = view?.near.find(({ member }) => member === "you")?.rank;
  return (
    <Figure title="Your place in a crowd" busy={view?.score !== score}>
      <Slider
        label="Your score"
        value={score}
        min={0}
        max={TOP_SCORE}
        step={500}
        format={count}
        onChange={setScore}
      />
      <Stats>
        <Stat label="Your rank" value={rank ? count(rank) : "–"} tone="accent" />
        <Stat label="Players" value={view ? count(view.size) : "–"} />
        <Stat label="Behind you" value={view && rank ? percent((view.size - rank) / view.size, 1) : "–"} />
      </Stats>
      <Board
        label="The players around you"
        entries={view?.near ?? []}
        rows={5}
        full={TOP_SCORE}
        marked="you"
      />
    </Figure>
  );
}

export function Daily({ open, clock, revision }: PictureProps) {
  const today = useMemo(() => leaderboard(open(), { name: "daily", period: "day" }), []);
  const [days, setDays] = useState<{ name: string; date: string; entries: BoardEntry[] }[]>();
  const look = async (): Promise<void> => {
    const read = async (name: string, board: Leaderboard) => ({
      name,
      date: board.period().date,
      entries: await board.top(PLAYERS.length),
    });
    setDays(await Promise.all([read("Today", today), read("Yesterday", today.previous())]));
  };
  const play = (): Promise<void> =>
    Promise.all(PLAYERS.map((player) => today.increment(player, points()))).then(look);
  useLayoutEffect(() => void play(), []);
  useLayoutEffect(() => void look(), [revision]);
  useInterval(look, !clock.paused && 1000);
  const left = (): number => today.period().end - clock.now();

  return (
    <Figure
      title="A board for each day"
      busy={!days}
      caption={`Today's board closes in ${duration(left())}, at midnight UTC.`}
    >
      <div class="board-days">
        {days?.map(({ name, date, entries }) => (
          <div key={name}>
            <b>{name}</b> <time>{date}</time>
            <Board label={name} entries={entries} rows={PLAYERS.length} />
          </div>
        ))}
      </div>
      <Controls>
        <Button kind="primary" onClick={play}>
          Play today
        </Button>
        <Button onClick={() => clock.advance(left())}>Skip to midnight</Button>
      </Controls>
    </Figure>
  );
}
