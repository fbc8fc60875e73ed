// The registers of a HyperLogLog, read from the bytes that GET returns.
import type { Db } from "brinkdb";
import { useLayoutEffect, useRef, useState } from "preact/hooks";
import { theme } from "../app/theme.ts";
import {
  Button,
  bytes,
  Controls,
  count,
  Figure,
  type PictureProps,
  Stat,
  Stats,
  useSignal,
} from "../kit/index.ts";
import { inSlices, useWork } from "./work.ts";
import "./registers.css";

const KEY = "sketch";
const [COLUMNS, ROWS] = [256, 64];
const HEADER_BYTES = 16;

/** Redis's two layouts: six bits for each register, or runs of equal ones while most are zero. */
function registersOf(store: Db): Uint8Array {
  const stored = (store.callBytes("GET", KEY) as Uint8Array | null) ?? new Uint8Array();
  const body = stored.subarray(HEADER_BYTES);
  const byte = (at: number): number => body[at] ?? 0;
  const registers = new Uint8Array(COLUMNS * ROWS);
  if (stored[4] === 0) {
    const sixBits = (bit: number): number =>
      ((byte(bit >> 3) | (byte((bit >> 3) + 1) << 8)) >> (bit & 7)) & 63;
    return registers.map((_, index) => sixBits(index * 6));
  }
  for (let at = 0, index = 0; at < body.length; ) {
    const code = byte(at++);
    if (code & 128) {
      const end = index + (code & 3) + 1;
      registers.fill(((code >> 2) & 31) + 1, index, end);
      index = end;
    } else index += (code & 64 ? ((code & 63) << 8) | byte(at++) : code) + 1;
  }
  return registers;
}

function paint(canvas: HTMLCanvasElement, registers: Uint8Array): void {
  const context = canvas.getContext("2d") as CanvasRenderingContext2D;
  context.clearRect(0, 0, COLUMNS, ROWS);
  context.fillStyle = getComputedStyle(canvas).getPropertyValue("--teal");
  registers.forEach((value, index) => {
    if (value === 0) return;
    context.globalAlpha = Math.min(0.25 + value / 9, 1);
    context.fillRect(index % COLUMNS, Math.floor(index / COLUMNS), 1, 1);
  });
}

export function Registers({ open }: PictureProps) {
  const [store] = useState(() => open());
  const [registers, setRegisters] = useState(() => registersOf(store));
  const [news, setNews] = useState<{ text: string; index?: number }>({ text: "Every register is zero." });
  const crowd = useRef({ seen: 0, invited: 0 }).current;
  const canvas = useRef<HTMLCanvasElement>(null);
  const work = useWork();
  const { name: themeName } = useSignal(theme);
  useLayoutEffect(() => paint(canvas.current as HTMLCanvasElement, registers), [registers, themeName]);

  const send = (from: number): void =>
    work.start(async (breathe) => {
      const before = registersOf(store);
      let next = from;
      await inSlices(breathe, ["visitor:", from, crowd.invited], (ids) => {
        store.pfadd(KEY, ids);
        next += ids.length;
        if (next <= crowd.seen) return;
        crowd.seen = next;
        setRegisters(registersOf(store));
      });
      const after = registersOf(store);
      const risen = [...after.keys()].filter((index) => after[index] !== before[index]);
      const index = risen.length === 1 ? risen[0] : undefined;
      const several = risen.length === 0 ? "No register changed." : `${count(risen.length)} registers rose.`;
      setRegisters(after);
      setNews(
        index === undefined
          ? { text: several }
          : { text: `Register ${count(index)} rose from ${before[index]} to ${after[index]}.`, index },
      );
    });
  const invite = (amount: number): void => {
    crowd.invited += amount;
    send(crowd.seen);
  };
  const empty = (): void => {
    store.del(KEY);
    Object.assign(crowd, { seen: 0, invited: 0 });
    send(0);
  };

  const used = count(registers.filter(Boolean).length);
  return (
    <Figure
      title="Inside a HyperLogLog"
      busy={work.busy}
      caption={
        <>
          One dot is one register, and a stronger one holds a higher number. <b role="status">{news.text}</b>
        </>
      }
    >
      <div class="registers" role="img" aria-label={`${used} of 16,384 registers are above zero`}>
        <canvas ref={canvas} width={COLUMNS} height={ROWS} />
        {news.index !== undefined && (
          <i
            style={{
              left: `${(((news.index % COLUMNS) + 0.5) / COLUMNS) * 100}%`,
              top: `${((Math.floor(news.index / COLUMNS) + 0.5) / ROWS) * 100}%`,
            }}
          />
        )}
      </div>
      <Stats>
        <Stat label="Visitors" value={count(crowd.seen)} />
        <Stat label="Estimate" tone="teal" value={count(store.pfcount(KEY))} />
        <Stat label="Registers used" value={used} />
        <Stat label="STRLEN" value={bytes(store.strlen(KEY))} />
      </Stats>
      <Controls>
        {[1, 100, 5000, 100_000].map((amount) => (
          <Button key={amount} kind={amount === 1 ? "primary" : "plain"} onClick={() => invite(amount)}>
            Add {count(amount)}
          </Button>
        ))}
        <Button onClick={() => send(0)}>Everyone returns</Button>
        <Button kind="quiet" onClick={empty}>
          Empty it
        </Button>
      </Controls>
    </Figure>
  );
}
