// What a collection takes as it grows, under the thresholds of the lesson's store.
import type { Db } from "brinkdb";
import { useMemo, useState } from "preact/hooks";
import { bytes, Choice, Figure, type PictureProps, Plot, Slider, Stat, Stats } from "../kit/index.ts";

const KEY = "growing";
const SIZES = Array.from({ length: 600 }, (_, at) => at + 1);

const KINDS = {
  Hash: (store: Db, nth: number) => store.hset(KEY, `f${nth}`, nth),
  "Sorted set": (store: Db, nth: number) => store.zadd(KEY, nth, `u${nth}`),
  Set: (store: Db, nth: number) => store.sadd(KEY, `u${nth}`),
  "Integer set": (store: Db, nth: number) => store.sadd(KEY, nth),
};
type Kind = keyof typeof KINDS;

export function Encodings({ store, open }: PictureProps) {
  const [kind, setKind] = useState<Kind>("Hash");
  const [entries, setEntries] = useState(128);
  const thresholds = store.config("GET", "*set-max-listpack-*", "hash-max-listpack-*", "*-intset-*");
  const samples = useMemo(() => {
    const scratch = open();
    scratch.config("SET", thresholds);
    const grown = SIZES.map((nth) => {
      KINDS[kind](scratch, nth);
      return { size: scratch.memory("USAGE", KEY) ?? 0, encoding: scratch.object("ENCODING", KEY) ?? "" };
    });
    scratch.close();
    return grown;
  }, [kind, thresholds.join()]);

  const { size = 0, encoding = "" } = samples[entries - 1] ?? {};
  const encodings = [...new Set(samples.map((sample) => sample.encoding))];
  const toneOf = (name: string) => (name === "listpack" || name === "intset" ? "teal" : "violet");
  const compacts = samples.findIndex((sample) => sample.encoding !== encodings[0]);
  const [before, after] = compacts > 0 ? samples.slice(compacts - 1) : [];
  const story =
    before && after
      ? `Entry ${compacts + 1} turns the ${before.encoding} into a ${after.encoding}, and ${bytes(before.size)} into ${bytes(after.size)}.`
      : `It stays one ${encodings[0]} throughout.`;
  return (
    <Figure title="One key, growing" caption={story}>
      <Choice<Kind> label="Type" value={kind} options={Object.keys(KINDS) as Kind[]} onChange={setKind} />
      <Plot
        label="Memory by the number of entries. The slider below reads out each point."
        x={SIZES}
        series={[
          ...encodings.map(
            (name) =>
              ({
                label: name,
                tone: toneOf(name),
                shape: "area",
                values: samples.map((sample) => (sample.encoding === name ? sample.size : null)),
              }) as const,
          ),
          {
            label: "Memory at the slider",
            tone: "accent",
            shape: "dashed",
            values: SIZES.map((nth) => (nth <= entries ? size : null)),
          },
        ]}
        xAxis={{ label: "Entries" }}
        yAxis={{ format: (amount) => `${amount / 1000} KB` }}
      />
      <Slider label="Entries" value={entries} min={1} max={SIZES.length} onChange={setEntries} />
      <Stats>
        <Stat label="Encoding" tone={toneOf(encoding)} value={encoding} />
        <Stat label="Memory" value={bytes(size)} />
        <Stat label="For each entry" value={bytes(size / entries)} />
      </Stats>
    </Figure>
  );
}
