// A set and a HyperLogLog count the same visitors, up to a million.
import { useState } from "preact/hooks";
import {
  Button,
  bytes,
  Controls,
  compact,
  count,
  Figure,
  type PictureProps,
  Plot,
  percent,
  Stat,
  Stats,
} from "../kit/index.ts";
import { type Breathe, inSlices, useWork } from "./work.ts";

/** From ten to a million, evenly spaced on a log scale. */
const STOPS = Array.from({ length: 61 }, (_, nth) => Math.round(10 ** (1 + nth / 12)));
const X_AXIS = { label: "Visitors", log: true, range: [10, 1e6] } as const;
const STANDARD_ERROR = 0.0081;

interface Sample {
  exact: number;
  estimate: number;
  setBytes: number;
  sketchBytes: number;
}

function errorOf({ exact, estimate }: Sample): number {
  return estimate / exact - 1;
}

function signed(share: number, digits = 0): string {
  return `${share > 0 ? "+" : ""}${percent(share, digits)}`;
}

export function Visitors({ open }: PictureProps) {
  const [samples, setSamples] = useState<Sample[]>([]);
  const work = useWork();
  const countCrowd = async (breathe: Breathe): Promise<void> => {
    const store = open();
    const taken: Sample[] = [];
    // Other ids hash differently, so each run has an error of its own.
    const crowd = `visitor:${crypto.getRandomValues(new Uint8Array(1))}:`;
    try {
      for (const stop of STOPS) {
        await inSlices(breathe, [crowd, store.scard("set"), stop], (ids) => {
          store.sadd("set", ids);
          store.pfadd("sketch", ids);
        });
        taken.push({
          exact: store.scard("set"),
          estimate: store.pfcount("sketch"),
          setBytes: store.memory("USAGE", "set") ?? 0,
          sketchBytes: store.memory("USAGE", "sketch") ?? 0,
        });
        setSamples([...taken]);
        await breathe(30);
      }
    } finally {
      store.close();
    }
  };

  const last = samples.at(-1);
  const along = (read: (sample: Sample) => number): (number | null)[] =>
    STOPS.map((_, at) => (samples[at] ? read(samples[at]) : null));
  const invitation = last === undefined ? "Send a million visitors" : "Send another million";
  return (
    <Figure
      title="A set against a HyperLogLog"
      busy={work.busy}
      caption={
        <span role="status">
          {last && !work.busy
            ? `At ${count(last.exact)} visitors the set takes ${count(last.setBytes / last.sketchBytes)} times the
              memory, and the HyperLogLog is off by ${percent(Math.abs(errorOf(last)), 2)}.`
            : "Each step along the bottom, and up the memory scale, is a factor of ten."}
        </span>
      }
    >
      <Controls>
        <Button kind="primary" onClick={() => (work.busy ? work.stop() : work.start(countCrowd))}>
          {work.busy ? "Stop" : invitation}
        </Button>
      </Controls>
      <Stats>
        <Stat label="SCARD" tone="violet" value={count(last?.exact ?? 0)} />
        <Stat label="PFCOUNT" tone="teal" value={count(last?.estimate ?? 0)} />
        <Stat label="Set's size" tone="violet" value={bytes(last?.setBytes ?? 0)} />
        <Stat label="HyperLogLog's" tone="teal" value={bytes(last?.sketchBytes ?? 0)} />
      </Stats>
      <Plot
        label="Memory by visitors. The set's grows without end, and the HyperLogLog's stops at 12 KB."
        x={STOPS}
        series={[
          { label: "Set", tone: "violet", values: along(({ setBytes }) => setBytes) },
          { label: "HyperLogLog", tone: "teal", values: along(({ sketchBytes }) => sketchBytes) },
        ]}
        height={200}
        xAxis={X_AXIS}
        yAxis={{ log: true, range: [10, 1e8], format: (size) => `${compact(size)}B` }}
      />
      <Plot
        label="The HyperLogLog's error by visitors. It does not grow with the count."
        x={STOPS}
        series={[
          { label: "Error of PFCOUNT", tone: "teal", shape: "area", values: along(errorOf) },
          {
            label: "Standard error",
            tone: "muted",
            shape: "dashed",
            values: STOPS.map(() => STANDARD_ERROR),
          },
          { label: "", tone: "muted", shape: "dashed", values: STOPS.map(() => -STANDARD_ERROR) },
        ]}
        height={160}
        xAxis={X_AXIS}
        yAxis={{ range: [-0.03, 0.03], format: signed }}
      />
    </Figure>
  );
}
