// Eight jobs and two consumers, of which one dies, over each kind of queue.
import { type Db, queue } from "brinkdb";
import { useState } from "preact/hooks";
import { Choice, Figure, Legend, type PictureProps } from "../kit/index.ts";
import { Lanes, Outcome, type Span } from "./lanes.tsx";
import { type Simulation, useSimulation } from "./simulation.ts";

const JOBS = ["1", "2", "3", "4", "5", "6", "7", "8"];
const JOB_EVERY_MS = 1000;
const LEASE_MS = 3000;
const DOWN_MS = 4000;
const POLL_MS = 100;
const END_MS = 12_000;

type Entry = [id: string, fields: [name: string, job: string]];

interface Delivery {
  job: string;
  ack?(): unknown;
}

interface Consumer {
  take(): Delivery | null | Promise<Delivery | null>;
  disconnect?(): void;
}

interface Transport {
  send(job: string): unknown;
  connect(name: string): Consumer;
  /** Each consumer is meant to get every job. */
  broadcasts?: true;
}

function list(store: Db): Transport {
  const take = (): Delivery | null => {
    const job = store.rpop("jobs") as string | null;
    return job === null ? null : { job };
  };
  return { send: (job) => store.lpush("jobs", job), connect: () => ({ take }) };
}

function stream(store: Db): Transport {
  store.xgroup("CREATE", "jobs", "workers", "$", "MKSTREAM");
  const take = async (name: string): Promise<Delivery | null> => {
    const [, [abandoned]] = store.xautoclaim("jobs", "workers", name, LEASE_MS, 0, "COUNT", 1);
    const entry =
      abandoned ??
      (await store.xreadgroup("GROUP", "workers", name, "COUNT", 1, "STREAMS", "jobs", ">"))?.[0][1][0];
    if (!entry) return null;
    const [id, [, job]] = entry as Entry;
    return { job, ack: () => store.xack("jobs", "workers", id) };
  };
  return {
    send: (job) => store.xadd("jobs", "*", "job", job),
    connect: (name) => ({ take: () => take(name) }),
  };
}

function channel(store: Db): Transport {
  return {
    broadcasts: true,
    send: (job) => store.publish("jobs", job),
    connect() {
      const inbox: Delivery[] = [];
      return {
        take: () => inbox.shift() ?? null,
        disconnect: store.subscribe("jobs", (job) => inbox.push({ job })),
      };
    },
  };
}

function leased(store: Db): Transport {
  const jobs = queue<string>(store, { name: "jobs", lease: LEASE_MS });
  const take = async (): Promise<Delivery | null> => {
    const claimed = await jobs.claim();
    return claimed && { job: claimed.data, ack: () => claimed.ack() };
  };
  return { send: (job) => jobs.add(job), connect: () => ({ take }) };
}

const ENDS = {
  done: { label: "done", tone: "good" },
  cut: { label: "cut short", tone: "bad" },
  again: { label: "taken over", tone: "violet" },
} as const;

const DEATHS = ["Dies mid-job", "Dies before the ack", "Stays up"] as const;
type Death = (typeof DEATHS)[number];

async function deliver(simulation: Simulation, transport: Transport, death: Death) {
  const spans: Span[] = [];
  const done: string[] = [];
  const taken = new Set<string>();
  // A subscriber gets every job, so it has to be twice as quick to keep up.
  const workMs = transport.broadcasts ? 800 : 1600;
  const spend = (millis: number, span: Omit<Span, "from" | "to">): Promise<void> => {
    spans.push({ ...span, from: simulation.now, to: simulation.now + millis });
    return simulation.sleep(millis);
  };
  const consume = async (name: string, fate: Death): Promise<void> => {
    const lane = `Worker ${name}`;
    let consumer = transport.connect(name);
    while (simulation.now < END_MS) {
      const delivery = await consumer.take();
      if (!delivery) {
        await simulation.sleep(POLL_MS);
        continue;
      }
      const { job } = delivery;
      const isAgain = taken.has(job) && !transport.broadcasts;
      const dies = fate !== "Stays up" && job === "3" && !isAgain;
      const isCut = dies && fate === "Dies mid-job";
      taken.add(job);
      const { label: note, tone } = ENDS[isCut ? "cut" : isAgain ? "again" : "done"];
      await spend(isCut ? 600 : workMs, { lane, label: job, note, tone });
      if (!isCut) done.push(job);
      if (dies) {
        consumer.disconnect?.();
        await spend(DOWN_MS, { lane, label: "dead", tone: "bad", idle: true });
        consumer = transport.connect(name);
      } else await delivery.ack?.();
    }
  };
  const produce = async (): Promise<void> => {
    for (const job of JOBS) {
      await transport.send(job);
      const from = simulation.now;
      spans.push({ lane: "Sent", label: job, tone: "blue", idle: true, from, to: from + 800 });
      await simulation.sleep(JOB_EVERY_MS);
    }
  };
  await Promise.all([consume("A", death), consume("B", "Stays up"), produce()]);

  const meant = transport.broadcasts ? 2 : 1;
  const runs = (job: string): number => done.filter((other) => other === job).length;
  const [lost, twice] = [JOBS.filter((job) => runs(job) < meant), JOBS.filter((job) => runs(job) > meant)];
  const named = (jobs: string[]): string => new Intl.ListFormat("en-GB").format(jobs);
  if (lost.length > 0) {
    const text = transport.broadcasts
      ? `A never handled ${named(lost)}, and cannot ask for them. B has its own copies.`
      : `Job ${named(lost)} is lost. It left the store when A took it.`;
    return { spans, text, tone: "bad" as const };
  }
  if (twice.length > 0)
    return { spans, text: `No job is lost, but job ${named(twice)} was done twice.`, tone: "warn" as const };
  const rescued = spans.find(({ note }) => note === ENDS.again.label);
  const text = transport.broadcasts
    ? "Both workers handled every message."
    : `Every job was done once.${rescued ? ` ${rescued.lane} took over job ${rescued.label}.` : ""}`;
  return { spans, text, tone: "good" as const };
}

function picture(title: string, transport: (store: Db) => Transport, deaths: readonly Death[]) {
  return function DyingConsumer({ open }: PictureProps) {
    const [death, setDeath] = useState(deaths[0]);
    const [run, busy] = useSimulation(open, [death], (simulation) =>
      deliver(simulation, transport(simulation.open()), death),
    );
    return (
      <Figure title={title} busy={busy}>
        <Choice label="Worker A" value={death} options={deaths} onChange={setDeath} />
        <Lanes lanes={["Sent", "Worker A", "Worker B"]} spans={run?.spans} end={END_MS} tick={2000} />
        <Legend
          items={Object.values(ENDS).filter(({ label }) => run?.spans.some(({ note }) => note === label))}
        />
        <Outcome tone={run?.tone} text={run?.text} />
      </Figure>
    );
  };
}

const WITHOUT_ACK = [DEATHS[0], DEATHS[2]];

export const OverList = picture("Eight jobs over a list", list, WITHOUT_ACK);
export const OverStream = picture("Eight jobs over a stream", stream, DEATHS);
export const OverChannel = picture("Eight messages over a channel", channel, WITHOUT_ACK);
export const OverQueue = picture("Eight jobs over queue()", leased, DEATHS);
