// Two ways to read an old price: a copy that outlives its row, and a slow load that lands after the invalidation.
import { cache } from "brinkdb";
import { useReducer, useState } from "preact/hooks";
import {
  Button,
  Choice,
  Controls,
  duration,
  Figure,
  type PictureProps,
  Stat,
  Stats,
  useInterval,
} from "../kit/index.ts";
import { Lanes, Outcome, type Span } from "./lanes.tsx";
import { type Simulation, useSimulation } from "./simulation.ts";

const KEY = "price:lamp";

/** The learner may have stored anything under the key. */
function dollars(price: string | number): string {
  return `$${String(price).slice(0, 8)}`;
}

export function StaleRead({ store, clock, changed, run }: PictureProps) {
  const [price, setPrice] = useState(40);
  const [seen, setSeen] = useState<{ text: string; isStale: boolean }>();
  const [, redraw] = useReducer<number, void>((count) => count + 1, 0);
  // MGET answers null for a key of another type, where GET would fail.
  const [copy] = store.mget(KEY);
  const left = store.pttl(KEY);
  useInterval(redraw, left > 0 && !clock.paused && 500);

  const read = (): void => {
    const [hit] = store.mget(KEY);
    if (hit === null) store.set(KEY, price, "EX", 60);
    const isStale = hit !== null && hit !== String(price);
    const sees = `the shopper sees ${dollars(hit ?? price)}`;
    const found = isStale ? `A stale read: ${sees}, but the price is ${dollars(price)}.` : `A hit: ${sees}.`;
    const text = hit === null ? `A miss: ${sees} from the database, and it is cached for a minute.` : found;
    setSeen({ text, isStale });
    changed();
  };
  return (
    <Figure title="The price of a lamp">
      <Stats>
        <Stat label="In the database" value={dollars(price)} />
        <Stat
          label="In the cache"
          value={copy === null ? "nothing" : dollars(copy)}
          tone={copy === null ? "muted" : copy === String(price) ? "good" : "bad"}
        />
        <Stat label="Expires in" value={left > 0 ? duration(left) : "–"} />
      </Stats>
      <Outcome
        tone={seen && (seen.isStale ? "bad" : "good")}
        text={seen?.text ?? "Read the price, raise it, and read it again."}
      />
      <Controls>
        <Button kind="primary" onClick={read}>
          Read the price
        </Button>
        <Button onClick={() => setPrice(price + 5)}>Raise the price</Button>
        <Button onClick={() => run(`DEL ${KEY}`)}>Invalidate</Button>
        <Button onClick={() => clock.advance(60_001)}>Wait a minute</Button>
      </Controls>
    </Figure>
  );
}

const WAYS = ["GET, SET and DEL", "getOrLoad and invalidate"] as const;

async function race(simulation: Simulation, byHand: boolean) {
  const store = simulation.open();
  const prices = cache<string>(store);
  const spans: Span[] = [];
  let row = "$40";
  const lasting = async (millis: number, lane: string, label: string, tone: Span["tone"]): Promise<void> => {
    spans.push({ lane, label, tone, from: simulation.now, to: simulation.now + millis });
    await simulation.sleep(millis);
  };
  const load = async (millis: number, lane: string): Promise<string> => {
    const value = row;
    await lasting(millis, lane, `loads ${value}`, "blue");
    return value;
  };
  const read = async (millis: number, lane: string): Promise<string> => {
    if (!byHand) return prices.getOrLoad(KEY, () => load(millis, lane));
    const value = store.get(KEY) ?? (await load(millis, lane));
    store.set(KEY, value, "EX", 60);
    return value;
  };
  const write = async (): Promise<void> => {
    await lasting(130, "Writer", "saves $45", "violet");
    row = "$45";
    await (byHand ? store.del(KEY) : prices.invalidate(KEY));
  };
  const look = async (): Promise<void> => {
    const copy = byHand ? store.get(KEY) : await prices.get(KEY);
    const from = simulation.now;
    if (copy) spans.push({ lane: "Cache", label: copy, tone: copy === row ? "good" : "bad", from, to: 600 });
  };
  await Promise.all([read(240, "Reader 1"), simulation.sleep(50).then(write)]);
  await look();
  await simulation.sleep(60);
  const start = simulation.now;
  const seen = await read(130, "Reader 2");
  if (simulation.now > start) await look();
  await lasting(130, "Reader 2", `sees ${seen}`, seen === row ? "good" : "bad");
  return { spans, seen, isStale: seen !== row };
}

export function LateLoad({ open }: PictureProps) {
  const [way, setWay] = useState<(typeof WAYS)[number]>(WAYS[0]);
  const [run, busy] = useSimulation(open, [way], (simulation) => race(simulation, way === WAYS[0]));
  return (
    <Figure title="A load that lands too late" busy={busy}>
      <Choice label="Cache with" value={way} options={WAYS} onChange={setWay} />
      <Lanes lanes={["Reader 1", "Writer", "Cache", "Reader 2"]} spans={run?.spans} end={600} tick={200} />
      <Outcome
        tone={run && (run.isStale ? "bad" : "good")}
        text={
          run &&
          (run.isStale
            ? `The writer's DEL found nothing to delete. Then reader 1 cached ${run.seen}, and reader 2 got it.`
            : `The invalidation cancelled reader 1's right to fill the cache. Reader 2 got ${run.seen}.`)
        }
      />
    </Figure>
  );
}
