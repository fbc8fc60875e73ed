// KEYS against SCAN, with the delay of this page's own event loop measured while each runs.
import type { Db } from "brinkdb";
import { useRef, useState } from "preact/hooks";
import { Button, Controls, count, Figure, type PictureProps, Plot } from "../kit/index.ts";
import { type Breathe, inSlices, useWork } from "./work.ts";
import "./running.css";

const KEYS = 200_000;
const PATTERN = "user:*7";
const POINTS = 150;

const WAYS = {
  KEYS: async (store: Db): Promise<number> => store.keys(PATTERN).length,
  async SCAN(store: Db): Promise<number> {
    const found = new Set<string>();
    for await (const key of store.scanIterator({ match: PATTERN })) found.add(key);
    return found.size;
  },
};
type Way = keyof typeof WAYS;
const NAMES = Object.keys(WAYS) as Way[];

interface Run {
  found: number;
  /** When the event loop turned, in milliseconds from the start. The last is after the search ended. */
  turns: number[];
}

async function measure(search: () => Promise<number>, breathe: Breathe): Promise<Run> {
  const start = performance.now();
  const turns: number[] = [];
  let searching = true;
  const watch = async (): Promise<void> => {
    while (searching) {
      await breathe();
      turns.push(performance.now() - start);
    }
  };
  const [, found] = await Promise.all([watch(), search().finally(() => (searching = false))]);
  return { found, turns };
}

function millis(amount: number): string {
  return `${amount.toFixed(amount < 10 ? 1 : 0)} ms`;
}

function longestWait({ turns }: Run): number {
  return turns.reduce((most, at, nth) => Math.max(most, at - (turns[nth - 1] ?? 0)), 0);
}

const ROWS: Record<string, (run: Run) => string> = {
  "Longest wait": (run) => millis(longestWait(run)),
  "Turns left to others": ({ turns }) => count(turns.length - 1),
  "Time in all": ({ turns }) => millis(turns.at(-1) ?? 0),
  "Keys found": ({ found }) => count(found),
};

export function Stall({ open }: PictureProps) {
  const store = useRef<Db>(null);
  const [runs, setRuns] = useState<Partial<Record<Way, Run>>>({});
  const [doing, setDoing] = useState("");
  const work = useWork();
  const run = (way: Way): void =>
    work.start(async (breathe) => {
      store.current ??= open();
      const crowded = store.current;
      setDoing(`Writing ${count(KEYS)} keys…`);
      await inSlices(breathe, ["user:", crowded.dbsize(), KEYS], (keys) =>
        crowded.mset(keys.flatMap((key) => [key, 1])),
      );
      setDoing(`Running ${way}…`);
      // Drawing that line must not count as the search's delay.
      await breathe(60);
      const result = await measure(() => WAYS[way](crowded), breathe);
      setRuns((earlier) => ({ ...earlier, [way]: result }));
      setDoing(`${way} held everything else up for at most ${millis(longestWait(result))}.`);
    });

  const end = Math.max(10, ...Object.values(runs).map(({ turns }) => turns.at(-1) ?? 0)) * 1.05;
  const x = Array.from({ length: POINTS + 1 }, (_, nth) => (nth * end) / POINTS);
  const waits = (way: Way): (number | null)[] =>
    x.map((at) => (runs[way] ? (runs[way].turns.find((turn) => turn >= at) ?? at) - at : null));
  return (
    <Figure
      title={`Finding ${PATTERN} among ${count(KEYS)} keys`}
      busy={work.busy}
      caption={<span role="status">{doing || "The meter measures this very page, on your device."}</span>}
    >
      <Controls>
        {NAMES.map((way) => (
          <Button key={way} kind="primary" onClick={() => work.busy || run(way)}>
            Run {way}
          </Button>
        ))}
      </Controls>
      <Plot
        label="How long a request would wait, by when it arrives. The table below has the figures."
        x={x}
        series={[
          { label: "Wait behind KEYS", tone: "bad", shape: "area", values: waits("KEYS") },
          { label: "Wait behind SCAN", tone: "good", shape: "area", values: waits("SCAN") },
        ]}
        xAxis={{ label: "When another request arrives", format: (at) => `${at} ms` }}
        yAxis={{
          range: [0, Math.max(10, ...Object.values(runs).map(longestWait)) * 1.1],
          format: (wait) => `${wait} ms`,
        }}
      />
      <table class="stall">
        <thead>
          <tr>
            <td />
            {NAMES.map((way) => (
              <th key={way} scope="col">
                {way}
              </th>
            ))}
          </tr>
        </thead>
        <tbody>
          {Object.entries(ROWS).map(([label, read]) => (
            <tr key={label}>
              <th scope="row">{label}</th>
              {NAMES.map((way) => (
                <td key={way}>{runs[way] ? read(runs[way]) : "–"}</td>
              ))}
            </tr>
          ))}
        </tbody>
      </table>
    </Figure>
  );
}
