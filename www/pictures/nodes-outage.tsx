// A node of a ring misses invalidations while it is cut off, and then returns.
import { cache, type Db, ring } from "brinkdb";
import { useState } from "preact/hooks";
import { Choice, Figure, type PictureProps } from "../kit/index.ts";
import { Outcome, Tiles } from "./lanes.tsx";
import { useSimulation } from "./simulation.ts";
import { numbered } from "./work.ts";

type Read = "hits" | "misses" | "stale";

interface Prices {
  getOrLoad(key: string, load: () => number): Promise<number>;
  invalidate(key: string): Promise<unknown>;
}

const KEYS = numbered("price:", 0, 48);
const TONES = { hits: "good", misses: "muted", stale: "bad" } as const;
const ROUNDS = ["All four nodes are up", "B is cut off", "Half the prices change, then B returns"];

/** Each key on its owner alone. An error is a miss. */
function plain(storeOf: (key: string) => Db): Prices {
  const attempt = async <T,>(key: string, step: (store: Db) => T): Promise<T> => step(storeOf(key));
  return {
    async getOrLoad(key, load) {
      const held = await attempt(key, (store) => store.get(key)).catch(() => null);
      if (held !== null) return Number(held);
      const price = load();
      await attempt(key, (store) => store.set(key, price)).catch(() => {});
      return price;
    },
    invalidate: (key) => attempt(key, (store) => store.del(key)).catch(() => {}),
  };
}

async function play(open: PictureProps["open"], isSealed: boolean): Promise<Read[][]> {
  let [now, isCut] = [Date.now(), false];
  // A store whose clock throws fails every call, and keeps its data.
  const clockOf = (name: string) => (): number => {
    if (isCut && name === "B") throw new Error("cut off");
    return now;
  };
  const members = [..."ABCD"].map((name) => ({ name, store: open({ clock: clockOf(name) }) }));
  const stores = ring(members, { clock: () => now });
  const prices: Prices = isSealed
    ? cache<number>(stores, { onError() {} })
    : plain((key) => members["ABCD".indexOf(stores.locate(key).name)].store);
  const source = KEYS.map(() => 1);
  const read = async (key: string, at: number): Promise<Read> => {
    let isLoaded = false;
    const price = await prices.getOrLoad(key, () => {
      isLoaded = true;
      return source[at];
    });
    return isLoaded ? "misses" : price === source[at] ? "hits" : "stale";
  };
  const readAll = (): Promise<Read[]> => Promise.all(KEYS.map(read));
  try {
    await readAll();
    const rounds = [await readAll()];
    isCut = true;
    rounds.push(await readAll());
    for (const key of KEYS.slice(0, KEYS.length / 2)) await prices.invalidate(key);
    source.fill(2, 0, KEYS.length / 2);
    [now, isCut] = [now + 5000, false];
    return [...rounds, await readAll()];
  } finally {
    for (const { store } of members) store.close();
  }
}

export function Outage({ open }: PictureProps) {
  const [kind, setKind] = useState("plain");
  const [rounds, busy] = useSimulation(open, [kind], () => play(open, kind === "sealed"));
  const stale = rounds?.[2].filter((read) => read === "stale").length;
  return (
    <Figure
      title="A node comes back"
      busy={busy}
      caption={`Each round reads the same ${KEYS.length} prices.`}
    >
      <Choice
        label="Kind of ring"
        value={kind}
        options={[
          ["plain", "A plain ring"],
          ["sealed", "Brink's ring"],
        ]}
        onChange={setKind}
      />
      {ROUNDS.map((title, at) => (
        <div key={title} class="nodes-round">
          <b>{title}</b>
          <Tiles
            label={title}
            tiles={rounds?.[at] ?? KEYS.map((): Read => "misses")}
            tones={TONES}
            size={16}
          />
        </div>
      ))}
      <Outcome
        tone={stale === undefined ? "muted" : stale ? "bad" : "good"}
        text={
          rounds &&
          (stale
            ? `B never heard of the change, and served ${stale} old prices.`
            : "B's old prices had lost their seals, so they were loaded again.")
        }
      />
    </Figure>
  );
}
