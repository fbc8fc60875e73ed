// The same four calls under each of the five strategies, against a slow database.
import { cache, type Db, type WriteMode } from "brinkdb";
import { useState } from "preact/hooks";
import { Figure, type PictureProps, Slider } from "../kit/index.ts";
import { toned } from "./lanes.tsx";
import { type Simulation, useSimulation } from "./simulation.ts";
import "./cache-strategies.css";

const CACHE_MS = 1;
const SLOWEST_MS = 300;
const CALLS = ["First read", "Read again", "Write", "Read it back"];

interface Source {
  read(): Promise<string>;
  write(value: string): Promise<void>;
}

type Strategy = (store: Db, source: Source) => Source;

const aside: Strategy = (store, source) => ({
  async read() {
    const value = store.get("mug") ?? (await source.read());
    store.set("mug", value, "NX", "EX", 60);
    return value;
  },
  async write(value) {
    await source.write(value);
    store.del("mug");
  },
});

const readThrough: Strategy = (store, source) => {
  const prices = cache<string>(store, { load: source.read });
  return {
    read: () => prices.get("mug") as Promise<string>,
    write: (value) => source.write(value).then(() => prices.invalidate("mug")),
  };
};

function writing(write: WriteMode): Strategy {
  return (store, source) => {
    const save = ([[, value]]: [string, string][]): Promise<void> => source.write(value);
    const prices = cache<string>(store, { load: source.read, save, write });
    return { read: () => prices.get("mug") as Promise<string>, write: (value) => prices.set("mug", value) };
  };
}

const STRATEGIES: Record<string, Strategy> = {
  "Cache-aside": aside,
  "Read-through": readThrough,
  "Write-around": writing("around"),
  "Write-through": writing("through"),
  "Write-back": writing("back"),
};

async function measure(simulation: Simulation, strategy: Strategy, latency: number) {
  let row = "19";
  const prices = strategy(simulation.open(), {
    read: () => simulation.sleep(latency).then(() => row),
    async write(value) {
      await simulation.sleep(latency);
      row = value;
    },
  });
  const timed = async (call: () => Promise<unknown>): Promise<number> => {
    const start = simulation.now;
    await simulation.sleep(CACHE_MS).then(call);
    return simulation.now - start;
  };
  const read = async () => {
    const millis = await timed(prices.read);
    return { millis, note: millis > CACHE_MS ? "miss" : "hit" };
  };
  const write = async () => ({
    millis: await timed(() => prices.write("24")),
    note: row === "24" ? "saved" : "unsaved",
  });
  return [await read(), await read(), await write(), await read()];
}

export function Strategies({ open }: PictureProps) {
  const [latency, setLatency] = useState(200);
  const [rows, busy] = useSimulation(open, [latency], (simulation) =>
    Promise.all(Object.values(STRATEGIES).map((strategy) => measure(simulation, strategy, latency))),
  );
  return (
    <Figure
      title="How long the caller waits"
      busy={busy}
      caption={`Each row makes the four calls in turn, on an empty cache. A trip to the cache counts as ${CACHE_MS} ms.`}
    >
      <table class="strategies">
        <thead>
          <tr>
            {["Strategy", ...CALLS].map((call) => (
              <th key={call} scope="col">
                {call}
              </th>
            ))}
          </tr>
        </thead>
        <tbody>
          {Object.keys(STRATEGIES).map((name, at) => (
            <tr key={name}>
              <th scope="row">{name}</th>
              {rows?.[at].map(({ millis, note }, call) => (
                <td
                  key={call}
                  style={toned(note === "unsaved" ? "bad" : millis > CACHE_MS ? "warn" : "good")}
                >
                  <i style={{ width: `${(100 * millis) / (SLOWEST_MS + CACHE_MS)}%` }} />
                  <b>{millis} ms</b> <small>{note}</small>
                </td>
              ))}
            </tr>
          ))}
        </tbody>
      </table>
      <Slider
        label="A database query takes"
        value={latency}
        min={20}
        max={SLOWEST_MS}
        step={10}
        format={(millis) => `${millis} ms`}
        onChange={setLatency}
      />
    </Figure>
  );
}
