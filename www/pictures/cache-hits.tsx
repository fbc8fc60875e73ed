// A cache that is too small for everything, under skewed and under even traffic.
import { cache } from "brinkdb";
import { useState } from "preact/hooks";
import { compact, Figure, type PictureProps, Plot, percent, Slider, Stat, Stats } from "../kit/index.ts";
import { Tiles } from "./lanes.tsx";
import { type Simulation, useSimulation } from "./simulation.ts";

const PRODUCTS = 400;
const POPULAR = PRODUCTS / 5;
const PAGE = "x".repeat(4000);
const ROUNDS = 20;
const READS_A_ROUND = 250;
const TONES = { "popular, cached": "accent", "others, cached": "blue", "not cached": "muted" } as const;

async function browse(simulation: Simulation, kilobytes: number, popularShare: number) {
  const pages = cache<string>(simulation.open({ maxMemory: kilobytes * 1024 }), { ttl: "1h" });
  const between = (from: number, to: number): number => from + Math.floor(simulation.random() * (to - from));
  const ratios: number[] = [];
  while (ratios.length < ROUNDS) {
    let misses = 0;
    const load = (): string => {
      misses++;
      return PAGE;
    };
    for (let read = 0; read < READS_A_ROUND; read++) {
      const id = simulation.random() < popularShare ? between(0, POPULAR) : between(POPULAR, PRODUCTS);
      await pages.getOrLoad(String(id), load);
      if (read % 25 === 0) await simulation.sleep(1000);
    }
    ratios.push(1 - misses / READS_A_ROUND);
  }
  const tiles: (keyof typeof TONES)[] = [];
  for (let id = 0; id < PRODUCTS; id++) {
    if ((await pages.get(String(id))) === undefined) tiles.push("not cached");
    else tiles.push(id < POPULAR ? "popular, cached" : "others, cached");
  }
  const warm = ratios.slice(ROUNDS / 2);
  return { ratios: [0, ...ratios], tiles, ratio: warm.reduce((sum, ratio) => sum + ratio) / warm.length };
}

export function HitRatio({ open }: PictureProps) {
  const [kilobytes, setKilobytes] = useState(500);
  const [runs, busy] = useSimulation(open, [kilobytes], (simulation) =>
    Promise.all([browse(simulation, kilobytes, 0.8), browse(simulation, kilobytes, POPULAR / PRODUCTS)]),
  );
  const [skewed, even] = runs ?? [];
  const cached = skewed?.tiles.filter((tile) => tile !== "not cached").length ?? 0;
  return (
    <Figure
      title="Hit ratio"
      busy={busy}
      caption={`Each tile is one of ${PRODUCTS} pages of 4 KB, after the 80/20 run. The popular fifth comes first.`}
    >
      <Slider
        label="Memory for the cache"
        value={kilobytes}
        min={200}
        max={2000}
        step={100}
        format={(size) => `${size} KB`}
        onChange={setKilobytes}
      />
      <Stats>
        <Stat label="Pages that fit" value={percent(cached / PRODUCTS)} />
        <Stat label="Hits, 80/20" value={percent(skewed?.ratio ?? 0)} tone="accent" />
        <Stat label="Hits, even" value={percent(even?.ratio ?? 0)} tone="teal" />
      </Stats>
      <Plot
        label="The hit ratio as the cache warms up, under 80/20 and under even traffic"
        height={160}
        x={skewed?.ratios.map((_, round) => round * READS_A_ROUND) ?? []}
        series={[
          { label: "80/20 traffic", tone: "accent", shape: "area", values: skewed?.ratios ?? [] },
          { label: "Even traffic", tone: "teal", shape: "dashed", values: even?.ratios ?? [] },
        ]}
        xAxis={{ label: "Reads", format: compact }}
        yAxis={{ range: [0, 1], format: (share) => percent(share) }}
      />
      <Tiles label="The pages in the cache" tiles={skewed?.tiles ?? []} tones={TONES} size={9} />
    </Figure>
  );
}
