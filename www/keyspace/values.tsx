// Each type, drawn as what it is. An item is keyed by what it says, so one that changes is made anew, and flashes.
import { bytes, count } from "../kit/format.ts";
import type { Contents, Pair, Place } from "./reader.ts";

function More({ size, shown, word = "more" }: { size: number; shown: number; word?: string }) {
  return size > shown ? <span class="more">{`${count(size - shown)} ${word}`}</span> : null;
}

function Items({ items }: { items: string[] }) {
  const seen = new Map<string, number>();
  return items.map((item) => {
    seen.set(item, (seen.get(item) ?? 0) + 1);
    return (
      <span class="item fresh" key={`${seen.get(item)} ${item}`}>
        {item}
      </span>
    );
  });
}

function Scores({ pairs }: { pairs: Pair[] }) {
  const sizes = pairs.map(([, score]) => Math.abs(Number(score)) || 0);
  const most = Math.max(...sizes) || 1;
  return pairs.map(([member, score], at) => (
    <div class="row fresh" key={`${score} ${member}`}>
      <span class="name">{member}</span>
      <span class="bar" style={{ width: `${(100 * sizes[at]) / most}%` }} />
      <span>{score}</span>
    </div>
  ));
}

function Bits({ bytes }: { bytes: number[] }) {
  const bits = bytes.map((byte) => [...byte.toString(2).padStart(8, "0")]);
  return bits.map((byte, index) => (
    <span class="byte" key={index} role="img" aria-label={`Bits from ${index * 8}: ${byte.join(" ")}`}>
      {byte.map((bit, at) => (
        <span key={`${at} ${bit}`} class={`bit-${bit}`}>
          {index * 8 + at}
        </span>
      ))}
    </span>
  ));
}

function Places({ places }: { places: Place[] }) {
  const squeeze = Math.cos((places[0].latitude * Math.PI) / 180);
  const [xs, ys] = [places.map((place) => place.longitude * squeeze), places.map((place) => -place.latitude)];
  const span = (values: number[]): number => Math.max(...values) - Math.min(...values) || 1e-9;
  const scale = Math.min(240 / span(xs), 116 / span(ys));
  const offset = (values: number[], at: number): number =>
    (values[at] - Math.min(...values) - span(values) / 2) * scale;
  return (
    <svg
      viewBox="-200 -75 400 150"
      role="img"
      aria-label={`A map of ${places.map(({ name }) => name).join(", ")}`}
    >
      {places.map(({ name }, at) => (
        <g key={name} transform={`translate(${offset(xs, at)} ${offset(ys, at)})`}>
          <circle r="4" />
          <text x="8" y="4">
            {name.slice(0, 20)}
          </text>
        </g>
      ))}
    </svg>
  );
}

export function Drawing({ contents }: { contents: Contents }) {
  const { size } = contents;
  switch (contents.kind) {
    case "string":
    case "binary":
      return <Items items={[contents.text]} />;
    case "hyperloglog":
      return <Items items={[`about ${count(contents.estimate)} distinct, in ${bytes(size)}`]} />;
    case "bitmap":
      return (
        <>
          <Bits bytes={contents.bytes} />
          <More size={size * 8} shown={contents.bytes.length * 8} word="more bits" />
        </>
      );
    case "list":
    case "set":
      return (
        <>
          {contents.kind === "list" && <span class="more">left</span>}
          <Items items={contents.items} />
          <More size={size} shown={contents.items.length} />
          {contents.kind === "list" && size === contents.items.length && <span class="more">right</span>}
        </>
      );
    case "hash":
      return (
        <>
          {contents.pairs.map(([field, value]) => (
            <div class="row fresh" key={JSON.stringify([field, value])}>
              <span class="name">{field}</span>
              <span>{value}</span>
            </div>
          ))}
          <More size={size} shown={contents.pairs.length} />
        </>
      );
    case "zset":
      return (
        <>
          <Scores pairs={contents.pairs} />
          <More size={size} shown={contents.pairs.length} word="lower" />
        </>
      );
    case "geo":
      return (
        <>
          <Places places={contents.places} />
          <More size={size} shown={contents.places.length} />
        </>
      );
    case "stream":
      return (
        <>
          <More size={size} shown={contents.entries.length} word="older" />
          {contents.entries.map(([id, fields]) => (
            <div class="entry fresh" key={id}>
              <span class="name">{id}</span>
              <span>{fields.map(([field, value]) => `${field}=${value}`).join("  ")}</span>
            </div>
          ))}
          {contents.groups.map(([name, pending]) => (
            <span
              class="item fresh"
              key={`${pending} ${name}`}
            >{`group ${name}: ${count(pending)} pending`}</span>
          ))}
        </>
      );
  }
}
