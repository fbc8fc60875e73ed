// Where keys go as nodes come and go: by modulo, by slots and on a ring.
import type { Db } from "brinkdb";
import type { ComponentChildren } from "preact";
import { useMemo, useState } from "preact/hooks";
import {
  Choice,
  Controls,
  count,
  Figure,
  type PictureProps,
  percent,
  Slider,
  type Tone,
} from "../kit/index.ts";
import { Outcome, toned } from "./lanes.tsx";
import { byModulo, byRing, bySlots, type Placement, rebalanced, shareOf } from "./placement.ts";
import { numbered } from "./work.ts";
import "./nodes.css";

const TONES: Record<string, Tone> = { A: "blue", B: "warn", C: "teal", D: "pink", E: "violet", F: "accent" };
const NAMES = Object.keys(TONES);
const KEYS = numbered("user:", 0, 3000);
const DRAWN = 120;
const RADIUS = 92;
/** Few enough to see. */
const DRAWN_POINTS = 32;

function point(position: number): string {
  const angle = 2 * Math.PI * position;
  return `${(RADIUS * Math.sin(angle)).toFixed(2)} ${(-RADIUS * Math.cos(angle)).toFixed(2)}`;
}

interface DialProps {
  placement: Placement;
  /** Keys that have left the node they had here are drawn large. */
  before?: Placement;
  figure: string;
  unit: string;
}

function Dial({ placement: { stretches, keys }, before, figure, unit }: DialProps) {
  const path = (node: string): string =>
    stretches
      .filter((stretch) => stretch.node === node)
      .map(
        ({ from, to }) => `M${point(from)}A${RADIUS} ${RADIUS} 0 ${Number(to - from > 0.5)} 1 ${point(to)}`,
      )
      .join("");
  return (
    <svg class="nodes-dial" viewBox="-100 -100 200 200" role="img" aria-label={`${figure} ${unit}`}>
      {NAMES.map((node) => (
        <path key={node} d={path(node)} style={toned(TONES[node])} />
      ))}
      {keys.slice(0, DRAWN).map(({ node, position }, at) => (
        <circle
          key={at}
          class={before && (before.keys[at].node === node ? "stayed" : "moved")}
          cy={-76 + (at % 4) * 8}
          r={2.6}
          style={{ ...toned(TONES[node]), rotate: `${position}turn` }}
        />
      ))}
      <text y="5">{figure}</text>
      <text y="22" class="unit">
        {unit}
      </text>
    </svg>
  );
}

function Way({ name, children, ...dial }: DialProps & { name: string; children: ComponentChildren }) {
  return (
    <section class="nodes-way" aria-label={name}>
      <Dial {...dial} />
      <div>
        <b>{name}</b>
        <span>{children}</span>
        <div class="nodes-split" aria-hidden="true">
          {NAMES.map((node) => (
            <i key={node} style={{ ...toned(TONES[node]), flexGrow: shareOf(node, dial.placement) * 100 }} />
          ))}
        </div>
      </div>
    </section>
  );
}

function useStores(open: PictureProps["open"], names: readonly string[]): { name: string; store: Db }[] {
  return useMemo(() => names.map((name) => ({ name, store: open() })), []);
}

export function ThreeWays({ open }: PictureProps) {
  const members = useStores(open, NAMES);
  const slots = useMemo(
    () => KEYS.map((key) => Number(members[0].store.call("CLUSTER", "KEYSLOT", key))),
    [],
  );
  const layOut = (nodes: string[], old?: string[]) => {
    const table = rebalanced(nodes, old);
    const present = members.filter(({ name }) => nodes.includes(name));
    return {
      nodes,
      table,
      ways: [byModulo(nodes, slots), bySlots(table, slots), byRing(present, KEYS, DRAWN_POINTS)],
    };
  };
  const [[now, before], setLayouts] = useState<ReturnType<typeof layOut>[]>(() => [
    layOut(NAMES.slice(0, 3)),
  ]);
  const toggle = (name: string): void => {
    const nodes = NAMES.filter((node) => now.nodes.includes(node) !== (node === name));
    setLayouts([layOut(nodes, now.table), now]);
  };
  const moved = now.ways.map(
    ({ keys }, way) =>
      keys.filter(({ node }, at) => before && before.ways[way].keys[at].node !== node).length / KEYS.length,
  );
  const changed = before && NAMES.find((node) => now.nodes.includes(node) !== before.nodes.includes(node));
  const most = Math.max(now.nodes.length, before?.nodes.length ?? 0);
  const rules = [
    ["Modulo", `hash % ${now.nodes.length}`],
    ["Slots", "Looked up in a table"],
    ["Ring", `${DRAWN_POINTS} points for each node`],
  ];
  return (
    <Figure
      title="Three ways to place keys"
      caption={`The figures are for ${count(KEYS.length)} keys, of which ${DRAWN} are drawn. Large dots have just moved, and the bars show each node's share.`}
    >
      <div class="nodes-switches">
        {NAMES.map((name) => {
          const isIn = now.nodes.includes(name);
          return (
            <button
              key={name}
              type="button"
              class={isIn ? "in" : undefined}
              style={toned(TONES[name])}
              disabled={isIn && now.nodes.length === 2}
              onClick={() => toggle(name)}
            >
              {isIn ? "Remove" : "Add"} <b>{name}</b>
            </button>
          );
        })}
      </div>
      <div class="nodes-ways">
        {rules.map(([name, rule], way) => (
          <Way
            key={name}
            name={name}
            placement={now.ways[way]}
            before={before?.ways[way]}
            figure={percent(moved[way])}
            unit="moved"
          >
            {rule}
          </Way>
        ))}
      </div>
      <Outcome
        tone={changed ? "blue" : "muted"}
        text={
          changed
            ? `${changed} ${now.nodes.includes(changed) ? "joined" : "left"}. Its fair share is ${percent(1 / most)} of the keys, and modulo moved ${percent(moved[0])}.`
            : "Three nodes share the keys. Add a fourth, or remove one."
        }
      />
    </Figure>
  );
}

export function Points({ open }: PictureProps) {
  const members = useStores(open, NAMES.slice(0, 4));
  const [power, setPower] = useState(0);
  const [weight, setWeight] = useState(1);
  const weighted = members.map((member, at) => ({ ...member, weight: at === 0 ? weight : 1 }));
  const placement = useMemo(() => byRing(weighted, KEYS, 2 ** power), [power, weight]);
  const rows = weighted.map(({ name, weight: own }) => ({
    name,
    share: shareOf(name, placement),
    fair: own / (weight + 3),
  }));
  const worst = Math.max(...rows.map(({ share, fair }) => share / fair));
  return (
    <Figure
      title="Points on the ring"
      caption="Each line marks a fair share. Top load is the most that any node has, divided by that."
    >
      <Controls>
        <Slider
          label="Points for each node"
          value={power}
          min={0}
          max={8}
          format={(value) => count(2 ** value)}
          onChange={setPower}
        />
        <Choice
          label="Weights"
          value={weight}
          options={[
            [1, "Equal nodes"],
            [2, "A is twice as big"],
          ]}
          onChange={setWeight}
        />
      </Controls>
      <div class="nodes-points">
        <Dial placement={placement} figure={`${worst.toFixed(2)}×`} unit="top load" />
        <ul aria-label="Shares">
          {rows.map(({ name, share, fair }) => (
            <li
              key={name}
              style={{ ...toned(TONES[name]), "--share": percent(share, 1), "--fair": percent(fair, 1) }}
            >
              <b>{name}</b> <i /> {percent(share)}
            </li>
          ))}
        </ul>
      </div>
    </Figure>
  );
}
