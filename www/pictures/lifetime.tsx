// A key's time to live, as the store reports it while the clock runs.
import { useLayoutEffect, useState } from "preact/hooks";
import { Button, Controls, duration, Figure, type PictureProps, Plot, useInterval } from "../kit/index.ts";

const KEY = "code:ada";
const SPAN_SECONDS = 90;

interface Sample {
  at: number;
  seconds: number;
}

export function Lifetime({ store, clock, revision, run }: PictureProps) {
  const [samples, setSamples] = useState<Sample[]>([]);
  const sample = (): void => {
    const latest = { at: clock.now(), seconds: Math.max(store.pttl(KEY), 0) / 1000 };
    const isRecent = ({ at }: Sample): boolean => at < latest.at && at > latest.at - 2000 * SPAN_SECONDS;
    setSamples((earlier) => {
      // The clock may have jumped past the moment at which the key ran out.
      const last = earlier.at(-1) ?? latest;
      const end = last.seconds > 0 ? [{ at: last.at + last.seconds * 1000, seconds: 0 }] : [];
      return [...[...earlier, ...end].filter(isRecent), latest];
    });
  };
  const { at: now, seconds: left } = samples.at(-1) ?? { at: 0, seconds: 0 };
  useLayoutEffect(sample, [revision]);
  useInterval(sample, left > 0 && !clock.paused && 1000);

  return (
    <Figure title={left > 0 ? `${KEY} has ${duration(left * 1000)} to live` : `${KEY} has no time to live`}>
      <Plot
        label={`The time to live of ${KEY} over the last ${SPAN_SECONDS} seconds`}
        height={130}
        x={samples.map(({ at }) => (at - now) / 1000)}
        series={[
          { label: "TTL", tone: "accent", shape: "area", values: samples.map(({ seconds }) => seconds) },
        ]}
        xAxis={{ range: [-SPAN_SECONDS, 0], format: (ago) => (ago === 0 ? "now" : `${ago} s`) }}
        yAxis={{ range: [0, 60], format: (seconds) => `${seconds} s` }}
      />
      <Controls>
        <Button disabled={left === 0} onClick={() => run(`EXPIRE ${KEY} 60`)}>
          Renew it with EXPIRE
        </Button>
      </Controls>
    </Figure>
  );
}
