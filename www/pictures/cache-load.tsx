// What reaches the database: the reads of a stampede, and the writes that write-back holds up.
import { cache } from "brinkdb";
import { useState } from "preact/hooks";
import { Choice, count, Figure, type PictureProps, Plot, Slider, Stat, Stats } from "../kit/index.ts";
import { time } from "./lanes.tsx";
import { type Simulation, useSimulation } from "./simulation.ts";

const QUERY_MS = 200;
const CONNECTIONS = 10;
const READS = ["GET and SET", "getOrLoad", "With staleFor"] as const;
type Read = (typeof READS)[number];

async function stampede(simulation: Simulation, way: Read, readers: number) {
  const store = simulation.open();
  const pages = cache<string>(store, { ttl: "1m", staleFor: way === "With staleFor" ? "1m" : 0 });
  const freeAt = Array<number>(CONNECTIONS).fill(0);
  let loads = 0;
  const load = async (): Promise<string> => {
    const connection = loads++ % CONNECTIONS;
    freeAt[connection] = Math.max(freeAt[connection], simulation.now) + QUERY_MS;
    await simulation.sleep(freeAt[connection] - simulation.now);
    return "<h1>Home</h1>";
  };
  const read = async (): Promise<unknown> =>
    way === "GET and SET"
      ? (store.get("home") ?? store.set("home", await load(), "EX", 60))
      : pages.getOrLoad("home", load);

  await read();
  await simulation.sleep(60_001);
  loads = 0;
  const waits = await Promise.all(
    Array.from({ length: readers }, async (_, reader) => {
      await simulation.sleep((reader / readers) * QUERY_MS * 0.9);
      const start = simulation.now;
      await read();
      return simulation.now - start;
    }),
  );
  return { loads, waits };
}

export function Stampede({ open }: PictureProps) {
  const [way, setWay] = useState<Read>(READS[0]);
  const [readers, setReaders] = useState(100);
  const [run, busy] = useSimulation(open, [way, readers], (simulation) => stampede(simulation, way, readers));
  const { loads = 0, waits = [] } = run ?? {};
  const tone = loads > 1 ? "bad" : "good";
  return (
    <Figure
      title="A stampede"
      busy={busy}
      caption={`The database runs ${CONNECTIONS} queries at a time, and each takes ${QUERY_MS} ms.`}
    >
      <Choice label="Read with" value={way} options={READS} onChange={setWay} />
      <Stats>
        <Stat label="Database queries" value={loads} tone={tone} />
        <Stat label="Longest wait" value={time(Math.max(0, ...waits))} tone={tone} />
      </Stats>
      <Plot
        label="How long each reader waits, in order of arrival"
        height={160}
        x={waits.map((_, reader) => reader + 1)}
        series={[{ label: "Each reader's wait", tone, shape: "bars", values: waits }]}
        xAxis={{ label: "Readers, in order of arrival", range: [0, readers + 1] }}
        yAxis={{ range: [0, (readers / CONNECTIONS) * QUERY_MS], format: time }}
      />
      <Slider label="Readers" value={readers} min={20} max={200} step={10} onChange={setReaders} />
    </Figure>
  );
}

const LIKE_EVERY_MS = 100;
const CRASH_MS = 19_000;
const WRITES = [
  ["back", "Write-back"],
  ["through", "Write-through"],
] as const;
type Write = (typeof WRITES)[number][0];

async function crash(simulation: Simulation, write: Write, flushMs: number) {
  let [row, writes] = [0, 0];
  const save = ([[, likes]]: [string, number][]): void => {
    row = likes;
    writes++;
  };
  // `flushEvery` counts real time, so here the simulation says when.
  const timing = write === "back" && { flushEvery: "1h" as const };
  const start = () => {
    const store = simulation.open();
    return { store, likes: cache<number>(store, { write, save, load: () => row, ...timing }) };
  };
  const { store, likes } = start();
  const samples: { at: number; told: number; saved: number }[] = [];
  let told = 0;
  while (simulation.now < CRASH_MS) {
    await likes.set("post", ++told);
    if (simulation.now > 0 && simulation.now % flushMs === 0) await likes.flush();
    samples.push({ at: simulation.now, told, saved: row });
    await simulation.sleep(LIKE_EVERY_MS);
  }
  store.close();
  const left = (await start().likes.get("post")) ?? 0;
  for (const at of [CRASH_MS, CRASH_MS + 3000]) samples.push({ at, told: left, saved: row });
  return { samples, told, writes, lost: told - left };
}

export function WriteBack({ open }: PictureProps) {
  const [write, setWrite] = useState<Write>("back");
  const [flushMs, setFlushMs] = useState(5000);
  const [run, busy] = useSimulation(open, [write, flushMs], (simulation) =>
    crash(simulation, write, flushMs),
  );
  const { samples = [], told = 0, writes = 0, lost = 0 } = run ?? {};
  return (
    <Figure title={`Ten likes a second, and a crash at ${time(CRASH_MS)}`} busy={busy}>
      <Choice label="Write with" value={write} options={WRITES} onChange={setWrite} />
      <Stats>
        <Stat label="Likes accepted" value={count(told)} />
        <Stat label="Database writes" value={count(writes)} />
        <Stat label="Likes lost" value={count(lost)} tone={lost > 0 ? "bad" : "good"} />
      </Stats>
      <Plot
        label="The count that readers see and the count in the database, before and after the crash"
        height={160}
        x={samples.map(({ at }) => at / 1000)}
        series={[
          {
            label: "In the database",
            tone: "blue",
            shape: "area",
            values: samples.map(({ saved }) => saved),
          },
          { label: "What readers see", tone: "accent", values: samples.map(({ told }) => told) },
        ]}
        xAxis={{ format: (seconds) => `${seconds} s` }}
        yAxis={{ range: [0, 200] }}
      />
      {write === "back" && (
        <Slider
          label="Save every"
          value={flushMs}
          min={1000}
          max={10_000}
          step={1000}
          format={time}
          onChange={setFlushMs}
        />
      )}
    </Figure>
  );
}
