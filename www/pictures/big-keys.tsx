// The largest keys of the lesson's store.
import type { BigKey } from "brinkdb";
import { useLayoutEffect, useState } from "preact/hooks";
import { bytes, count, Figure, type PictureProps, percent } from "../kit/index.ts";
import { useWork } from "./work.ts";
import "./running.css";

export function BigKeys({ store, revision }: PictureProps) {
  const [{ largest, keys, usedBytes }, setFound] = useState({
    largest: [] as BigKey[],
    keys: 0,
    usedBytes: 0,
  });
  const work = useWork();
  useLayoutEffect(() => {
    work.start(async (breathe) => {
      // Of many commands in a row, only the last leads to a search.
      await breathe();
      setFound({ largest: await store.bigKeys({ limit: 5 }), ...store.stats() });
    });
  }, [revision]);

  return (
    <Figure
      title="The largest keys in this lesson's store"
      busy={work.busy}
      caption={`From db.bigKeys(). All ${count(keys)} keys together take ${bytes(usedBytes)}.`}
    >
      <ol class="big-keys">
        {largest.map(({ key, type, bytes: size, length }) => (
          <li key={key} style={{ "--share": percent(size / usedBytes, 1) }}>
            <b>{key}</b>{" "}
            <span>
              {type} of {count(length)}, <strong>{bytes(size)}</strong>
            </span>
          </li>
        ))}
      </ol>
    </Figure>
  );
}
