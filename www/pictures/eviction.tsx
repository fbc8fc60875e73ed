// Four small stores, alike but for their eviction policy, cache the same pages.
import { BrinkError, type Db, type Eviction } from "brinkdb";
import { useState } from "preact/hooks";
import { Button, Controls, count, Figure, Legend, type PictureProps, percent } from "../kit/index.ts";
import { numbered, useWork } from "./work.ts";
import "./running.css";

const POLICIES: Eviction[] = ["noeviction", "allkeys-random", "allkeys-lru", "allkeys-lfu"];
const PAGES = numbered("page:", 0, 400);
const POPULAR = 80;
const COLUMNS = 40;
const BODY = "x".repeat(2000);
const MILLIS_APART = 20;
const SLICE = 50;

interface Shelf {
  policy: Eviction;
  store: Db;
  requests: number;
  hits: number;
  refused: number;
}

function serve(shelf: Shelf, page: string): void {
  shelf.requests++;
  if (shelf.store.get(page) !== null) return void shelf.hits++;
  try {
    shelf.store.set(page, BODY);
  } catch (error) {
    if (!(error instanceof BrinkError && error.code === "OOM")) throw error;
    shelf.refused++;
  }
}

/** Four in five ask for a popular page. */
function readers(): string[] {
  const among = (from: number, to: number): string =>
    PAGES[from + Math.floor(Math.random() * (to - from))] as string;
  return Array.from({ length: 3000 }, () =>
    Math.random() < 0.8 ? among(0, POPULAR) : among(POPULAR, PAGES.length),
  );
}

function ShelfView({ policy, store, requests, hits, refused }: Shelf) {
  // KEYS does not count as a use, so looking changes nothing.
  const held = new Set(store.keys("*"));
  const indexes = (isHeld: boolean): number[] =>
    PAGES.flatMap((page, index) => (held.has(page) === isHeld ? index : []));
  const cells = (some: number[]): string =>
    some.map((index) => `M${index % COLUMNS} ${Math.floor(index / COLUMNS)}h.8v.8h-.8z`).join("");
  const popular = indexes(true).filter((index) => index < POPULAR);
  return (
    <li>
      <b>{policy}</b>{" "}
      <span>
        holds <strong>{popular.length}</strong> of {POPULAR} popular
      </span>
      <svg viewBox={`0 0 ${COLUMNS} ${PAGES.length / COLUMNS}`} aria-hidden="true">
        <path fill="var(--line)" d={cells(indexes(false))} />
        <path fill="var(--blue)" d={cells(indexes(true).slice(popular.length))} />
        <path fill="var(--accent)" d={cells(popular)} />
      </svg>
      <span>{percent(hits / (requests || 1))} hits</span>{" "}
      <span>
        {count(store.stats().evicted)} evicted, {count(refused)} refused
      </span>
    </li>
  );
}

export function Evictions({ open }: PictureProps) {
  // Recency needs time to pass between requests, so these stores share a clock that the traffic moves.
  const [time] = useState({ now: Date.now() });
  const [shelves, setShelves] = useState(() =>
    POLICIES.map((policy): Shelf => {
      const store = open({ maxMemory: "256kb", eviction: policy, clock: () => time.now });
      return { policy, store, requests: 0, hits: 0, refused: 0 };
    }),
  );
  const work = useWork();
  const send = (pages: string[]): void =>
    work.start(async (breathe) => {
      for (const shelf of shelves) Object.assign(shelf, { requests: 0, hits: 0 });
      for (const [nth, page] of pages.entries()) {
        time.now += MILLIS_APART;
        for (const shelf of shelves) serve(shelf, page);
        if (nth % SLICE > 0) continue;
        setShelves([...shelves]);
        await breathe(30);
      }
    });

  return (
    <Figure
      title="400 pages, and room for 125"
      busy={work.busy}
      caption="Each square is a page of 2 KB, and each store has 256 KB. The top two rows get 80% of the readers. Hits are those of the last run."
    >
      <Controls>
        <Button kind="primary" onClick={() => send(readers())}>
          Send 3,000 readers
        </Button>
        <Button onClick={() => send(PAGES)}>Send a crawler</Button>
      </Controls>
      <div>
        <ul class="shelves">
          {shelves.map((shelf) => (
            <ShelfView key={shelf.policy} {...shelf} />
          ))}
        </ul>
        <Legend
          items={[
            { label: "Popular page in the store", tone: "accent" },
            { label: "Other page in the store", tone: "blue" },
          ]}
        />
      </div>
    </Figure>
  );
}
