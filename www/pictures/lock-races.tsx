// Three ways in which a lock fails, each with its cure.
import { type Db, locks } from "brinkdb";
import { useState } from "preact/hooks";
import { Choice, Figure, type PictureProps, Slider, type Tone } from "../kit/index.ts";
import { Lanes, Outcome, type Span, time } from "./lanes.tsx";
import { type Simulation, useSimulation } from "./simulation.ts";

const TTL_MS = 10_000;
const END_MS = 30_000;
const POLL_MS = 250;
const TONES: Record<string, Tone> = { A: "blue", B: "violet", C: "teal" };

class Stage {
  readonly spans: Span[] = [];
  readonly simulation: Simulation;
  readonly store: Db;

  constructor(simulation: Simulation) {
    this.simulation = simulation;
    this.store = simulation.open();
  }

  async spend(millis: number, lane: string, label: string, look?: Partial<Span>): Promise<Span> {
    const from = this.simulation.now;
    const span = { lane, label, tone: TONES[lane], from, to: from + millis, ...look };
    this.spans.push(span);
    await this.simulation.sleep(millis);
    return span;
  }

  /** Arrives at `from`, and tries until it has the lock or the picture ends. */
  async take<Held>(lane: string, from: number, attempt: () => Held): Promise<Awaited<Held>> {
    await this.simulation.sleep(from);
    let held = await attempt();
    while (!held && this.simulation.now < END_MS) held = await this.simulation.sleep(POLL_MS).then(attempt);
    const to = this.simulation.now;
    if (to > from) this.spans.push({ lane, label: "waits", tone: "muted", idle: true, from, to });
    return held;
  }

  /** Draws what the key holds, as the store tells it. */
  async watch(): Promise<void> {
    let last: Span | undefined;
    for (await this.simulation.sleep(POLL_MS / 2); this.simulation.now < END_MS; ) {
      const owner = this.store.get("lock");
      const from = this.simulation.now - POLL_MS / 2;
      if (owner === null) last = undefined;
      else if (last?.label === owner) last.to += POLL_MS;
      else {
        last = { lane: "The key", label: owner, tone: TONES[owner], idle: true, from, to: from + POLL_MS };
        this.spans.push(last);
      }
      await this.simulation.sleep(POLL_MS);
    }
  }
}

type Story = (stage: Stage, isCured: boolean, stallMs: number) => Promise<{ ok: boolean; text: string }>;

const crash: Story = async (stage, expires) => {
  const { store, simulation } = stage;
  const take = (name: string, at: number) =>
    stage.take(name, at, () =>
      expires ? store.set("lock", name, "NX", "PX", TTL_MS) : store.setnx("lock", name),
    );
  const first = async (): Promise<void> => {
    await take("A", 0);
    await stage.spend(5000, "A", "works");
    await stage.spend(END_MS - 5000, "A", "crashed", { tone: "bad", idle: true });
  };
  const second = async (): Promise<number | undefined> => {
    if (!(await take("B", 2000))) return undefined;
    const at = simulation.now;
    await stage.spend(8000, "B", "works");
    store.del("lock");
    return at;
  };
  const [at] = await Promise.all([second(), first(), stage.watch()]);
  return at === undefined
    ? { ok: false, text: "Nobody will ever delete A's key. B waits for ever." }
    : { ok: true, text: `A's key expired, and B took the lock at ${time(at)}.` };
};

const release: Story = async (stage, checksOwner, stallMs) => {
  const { store, simulation } = stage;
  let robbed: string | undefined;
  const turn = async (name: string, at: number, millis: number): Promise<void> => {
    await stage.take(name, at, () => store.set("lock", name, "NX", "PX", TTL_MS));
    await stage.spend(millis, name, "works");
    const owner = store.get("lock");
    const deleted = checksOwner ? store.delex("lock", "IFEQ", name) : store.del("lock");
    if (deleted && owner !== name)
      robbed ??= `At ${time(simulation.now)}, A deleted ${owner}'s lock, so another worker could start beside ${owner}.`;
  };
  await Promise.all([turn("A", 0, stallMs), turn("B", 2000, 9000), turn("C", 11_000, 9000), stage.watch()]);
  if (robbed) return { ok: false, text: robbed };
  const text =
    stallMs > TTL_MS
      ? "A's release changed nothing, and C waited its turn. But A still worked beside B."
      : "A finished within its 10 seconds, so the lock was still its own.";
  return { ok: true, text };
};

const fence: Story = async (stage, checksToken, stallMs) => {
  const guard = locks(stage.store, { ttl: TTL_MS });
  const file = { highest: 0, writer: "", refused: "" };
  let shown: Span | undefined;
  const turn = async (name: string, at: number, stall: number): Promise<void> => {
    const lease = await stage.take(name, at, () => guard.acquire("report"));
    if (!lease) return;
    if (stall > 0) await stage.spend(stall, name, "stalls", { tone: "warn", idle: true });
    const writing = await stage.spend(5000, name, "writes");
    const isOld = lease.token < file.highest;
    if (checksToken && isOld) {
      file.refused = name;
      Object.assign(writing, { label: "refused", tone: "bad" });
    } else {
      const from = stage.simulation.now;
      if (shown) shown.to = from;
      shown = {
        lane: "The file",
        label: `${name}'s`,
        tone: isOld ? "bad" : TONES[name],
        idle: true,
        from,
        to: END_MS,
      };
      stage.spans.push(shown);
      Object.assign(file, { writer: name, highest: Math.max(file.highest, lease.token) });
    }
    await lease.release();
  };
  await Promise.all([turn("A", 0, stallMs), turn("B", 2000, 0)]);
  if (file.writer === "A")
    return { ok: false, text: "A woke without its lock, and wrote over B's newer work." };
  const text = file.refused
    ? "A's token is lower than B's, so the file refused A and kept B's work."
    : "A wrote before B did, so nothing newer was lost.";
  return { ok: true, text };
};

interface RaceProps extends PictureProps {
  title: string;
  story: Story;
  lanes: string[];
  /** The mistake, and its cure. */
  ways: [string, string];
  slider?: { label: string; start: number; min: number; max: number; step: number };
}

function Race({ open, title, story, lanes, ways, slider }: RaceProps) {
  const [way, setWay] = useState(ways[0]);
  const [stallMs, setStallMs] = useState(slider?.start ?? 0);
  const [run, busy] = useSimulation(open, [way, stallMs], async (simulation) => {
    const stage = new Stage(simulation);
    return { ...(await story(stage, way === ways[1], stallMs)), spans: stage.spans };
  });
  const { start, ...range } = slider ?? { start: 0 };
  return (
    <Figure title={title} busy={busy}>
      <Choice label="The lock uses" value={way} options={ways} onChange={setWay} />
      <Lanes lanes={lanes} spans={run?.spans} end={END_MS} tick={5000} />
      <Outcome tone={run && (run.ok ? "good" : "bad")} text={run?.text} />
      {"label" in range && <Slider {...range} value={stallMs} format={time} onChange={setStallMs} />}
    </Figure>
  );
}

export function DeadOwner(props: PictureProps) {
  const lanes = ["A", "B", "The key"];
  return (
    <Race {...props} title="The owner crashes" story={crash} lanes={lanes} ways={["SETNX", "SET NX EX 10"]} />
  );
}

export function SlowOwner(props: PictureProps) {
  return (
    <Race
      {...props}
      title="The owner outlasts its 10 seconds"
      story={release}
      lanes={["A", "B", "C", "The key"]}
      ways={["DEL", "DELEX IFEQ"]}
      slider={{ label: "A's work takes", start: 14_000, min: 6000, max: 18_000, step: 1000 }}
    />
  );
}

export function Fencing(props: PictureProps) {
  return (
    <Race
      {...props}
      title="The owner stalls, then writes"
      story={fence}
      lanes={["A", "B", "The file"]}
      ways={["No fencing", "Fencing tokens"]}
      slider={{ label: "A stalls for", start: 16_000, min: 4000, max: 20_000, step: 4000 }}
    />
  );
}
