// The keyspace on the page.
import { useLayoutEffect, useRef, useState } from "preact/hooks";
import type { Clock } from "../bench/clock.ts";
import { useSignal } from "../bench/signal.ts";
import type { Tone } from "../kit/controls.tsx";
import { bytes, count, duration } from "../kit/format.ts";
import { useInterval } from "../kit/hooks.ts";
import type { Key, Keyspace } from "./keyspace.ts";
import type { Contents } from "./reader.ts";
import { Drawing } from "./values.tsx";

const KINDS: Record<Contents["kind"], [name: string, tone: Tone]> = {
  string: ["string", "good"],
  binary: ["string", "good"],
  bitmap: ["string · bits", "good"],
  hyperloglog: ["string · HLL", "good"],
  list: ["list", "blue"],
  set: ["set", "violet"],
  zset: ["sorted set", "pink"],
  geo: ["sorted set · geo", "pink"],
  hash: ["hash", "teal"],
  stream: ["stream", "accent"],
};

function Countdown({ until, clock }: { until: number; clock: Clock }) {
  const [, setNow] = useState(0);
  useInterval(() => setNow(clock.now()), 250);
  return <span class="ttl">TTL {duration(until - useSignal(clock).now())}</span>;
}

function Card({ item, clock, isLatest }: { item: Key; clock: Clock; isLatest: boolean }) {
  const [kind, tone] = KINDS[item.contents.kind];
  return (
    <li class={isLatest ? "key latest" : "key"} style={`--tone: var(--${tone}); --wash: var(--${tone}-soft)`}>
      <div class="key-head">
        <span class="key-name">{item.name}</span>
        <span class="kind">{kind}</span>
        {item.expiresAt !== undefined && <Countdown until={item.expiresAt} clock={clock} />}
        <span class="facts">{`${item.encoding} · ${bytes(item.bytes)}`}</span>
      </div>
      <div class={`value value-${item.contents.kind}`}>
        <Drawing contents={item.contents} />
      </div>
    </li>
  );
}

export function KeyspaceView({ keyspace, clock }: { keyspace: Keyspace; clock: Clock }) {
  const { keys, total, usedBytes, database, filter, hasMore } = useSignal(keyspace);
  const pane = useRef<HTMLElement>(null);
  const latest = Math.max(...keys.map(({ changedAt }) => changedAt));
  const isNews = latest > 1 && latest === keyspace.looks;
  useLayoutEffect(() => {
    const element = pane.current;
    const card = element?.querySelector<HTMLElement>(".latest");
    // Not scrollIntoView, which would move the lesson too; and never under the learner's pointer.
    if (!element || !card || !isNews || element.matches(":hover")) return;
    const lowest = card.offsetTop + card.offsetHeight + 8 - element.clientHeight;
    element.scrollTo(0, Math.min(card.offsetTop - 8, Math.max(element.scrollTop, lowest)));
  }, [latest]);

  return (
    <div class="keyspace">
      <div class="keyspace-head">
        <span class="totals">
          <b>{`${count(total)} ${total === 1 ? "key" : "keys"}`}</b>
          {database > 0 && ` in database ${database}`} · {bytes(usedBytes)}
        </span>
        <input
          type="search"
          aria-label="Filter keys"
          placeholder="Filter keys"
          autocapitalize="off"
          value={filter}
          onInput={(event) => keyspace.search(event.currentTarget.value)}
        />
      </div>
      <section class="keys" aria-label="Keyspace" tabIndex={0} ref={pane}>
        <ul>
          {keys.map((item) => (
            <Card
              key={item.id}
              item={item}
              clock={clock}
              isLatest={latest > 1 && item.changedAt === latest}
            />
          ))}
        </ul>
        {hasMore && <p class="empty">These are {keys.length} of the keys. The filter finds the others.</p>}
        {keys.length === 0 && (
          <p class="empty">
            {total > 0 ? "No key matches." : "No keys yet. What you store will be drawn here."}
          </p>
        )}
      </section>
    </div>
  );
}
