// A race that a script closes, and scripts that their budget stops.
import { useState } from "preact/hooks";
import {
  Button,
  Choice,
  Controls,
  Figure,
  type PictureProps,
  Slider,
  Stat,
  Stats,
  type Tone,
} from "../kit/index.ts";
import { Lanes, Outcome, type Span, time } from "./lanes.tsx";
import { SPEND } from "./scripts-source.ts";
import { type Simulation, useSimulation } from "./simulation.ts";
import "./scripts.css";

const [CREDIT, PRICE, TRIP_MS] = [50, 20, 40];
const TILLS: Record<string, Tone> = { A: "blue", B: "violet", C: "teal", D: "warn" };

function Lua({ source }: { source: string }) {
  const parts = source.split(
    /('.*?'|\b(?:KEYS|ARGV|local|if|then|end|return|while|do|function|true|false)\b)/,
  );
  const toneOf = (part: string): Tone =>
    part.startsWith("'") ? "good" : /^[A-Z]/.test(part) ? "blue" : "accent";
  return (
    <pre class="scripts-source">
      {parts.map((part, at) =>
        at % 2 ? (
          <span key={at} style={{ color: `var(--${toneOf(part)})` }}>
            {part}
          </span>
        ) : (
          part
        ),
      )}
    </pre>
  );
}

async function race(simulation: Simulation, isScripted: boolean, gapMs: number) {
  const store = simulation.open();
  store.set("credit", CREDIT);
  const spans: Span[] = [];
  const pay = async (lane: string, at: number): Promise<boolean> => {
    /** The store runs it half-way through the round trip. */
    const send = async <Reply,>(
      command: () => Reply,
      show: (reply: Reply) => Partial<Span>,
    ): Promise<Reply> => {
      const from = simulation.now;
      const reply = await simulation.sleep(TRIP_MS / 2).then(command);
      await simulation.sleep(TRIP_MS / 2);
      spans.push({ lane, label: "", tone: TILLS[lane], from, to: simulation.now, ...show(reply) });
      return reply;
    };
    await simulation.sleep(at * gapMs);
    if (isScripted) {
      const left = await send(
        () => store.call("EVAL", SPEND, 1, "credit", PRICE),
        (left) => (left === null ? { label: "refused", idle: true } : { label: `left ${left}` }),
      );
      return left !== null;
    }
    const seen = await send(
      () => Number(store.get("credit")),
      (seen) => ({ label: `saw ${seen}`, idle: true }),
    );
    if (seen < PRICE) return false;
    await send(
      () => Number(store.decrby("credit", PRICE)),
      (left) => ({ label: `left ${left}`, ...(left < 0 && { tone: "bad", note: "overdrawn" }) }),
    );
    return true;
  };
  const paid = (await Promise.all(Object.keys(TILLS).map(pay))).filter(Boolean).length;
  return { spans, paid, left: Number(store.get("credit")) };
}

function Overdraft({ open }: PictureProps) {
  const [way, setWay] = useState("GET, then DECRBY");
  const [gap, setGap] = useState(10);
  const [result, busy] = useSimulation(open, [way, gap], (simulation) =>
    race(simulation, way === "One script", gap),
  );
  const isOverdrawn = result !== undefined && result.left < 0;
  const ending = way === "One script" ? "No timing can overdraw it." : "That was luck: bring them closer.";
  return (
    <Figure
      title="Four tills, one gift card"
      busy={busy}
      caption={`The card holds ${CREDIT}, and each till wants ${PRICE}. Each bar is a round trip to the store.`}
    >
      <Controls>
        <Choice<string>
          label="How a till pays"
          value={way}
          options={["GET, then DECRBY", "One script"]}
          onChange={setWay}
        />
        <Slider
          label="Time between tills"
          value={gap}
          min={0}
          max={45}
          step={5}
          format={(millis) => `${millis} ms`}
          onChange={setGap}
        />
      </Controls>
      <div class="scripts-race">
        <Lanes
          lanes={Object.keys(TILLS)}
          spans={result?.spans}
          end={Math.max(3 * gap + 2 * TRIP_MS, 120)}
          tick={TRIP_MS}
        />
      </div>
      <Outcome
        tone={isOverdrawn ? "bad" : way === "One script" ? "good" : "warn"}
        text={
          result &&
          `${result.paid} tills were paid, and the card is at ${result.left}. ${isOverdrawn ? "Each had checked first." : ending}`
        }
      />
    </Figure>
  );
}

export function OneStep(props: PictureProps) {
  return (
    <>
      <Figure title="Spend, if there is enough">
        <Lua source={SPEND} />
      </Figure>
      <Overdraft {...props} />
    </>
  );
}

const FIRST_LINE = "redis.call('INCR', KEYS[1])";
const RUNAWAYS: Record<string, string> = {
  Loop: "while true do end",
  "Caught loop": "local function spin() while true do end end\nwhile true do pcall(spin) end",
  Memory: "local text = 'x'\nwhile true do text = text .. text end",
  Recursion: "local function down() return 1 + down() end\nreturn down()",
};

export function Runaway({ open }: PictureProps) {
  const [store] = useState(() => open({ maxMemory: "1mb" }));
  const [kind, setKind] = useState("Loop");
  const [last, setLast] = useState<{ kind: string; millis: number; error: string }>();
  const source = `${FIRST_LINE}\n${RUNAWAYS[kind]}`;
  const run = (): void => {
    const start = performance.now();
    try {
      store.call("EVAL", source, 1, "runs");
    } catch (error) {
      setLast({
        kind,
        millis: performance.now() - start,
        error: (error as Error).message.replace(/ script: \w{40}.*/s, ""),
      });
    }
  };
  const shown = last?.kind === kind ? last : undefined;
  return (
    <Figure title="Scripts that never end">
      <Controls>
        <Choice label="Script" value={kind} options={Object.keys(RUNAWAYS)} onChange={setKind} />
        <Button kind="primary" onClick={run}>
          Run it
        </Button>
      </Controls>
      <Lua source={source} />
      <Outcome
        tone={shown ? "warn" : "muted"}
        text={shown?.error ?? "It runs on a scratch store, in this page."}
      />
      <Stats>
        <Stat label="Stopped after" value={shown ? time(Math.max(shown.millis, 1)) : "–"} />
        <Stat label="GET runs" value={store.get("runs") ?? "(nil)"} />
        <Stat label="PING" value={String(store.ping())} tone="good" />
      </Stats>
    </Figure>
  );
}
