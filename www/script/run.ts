// The page's side of a run of the learner's code.
import type { Bench } from "../bench/bench.ts";
import { snapshotOf } from "../bench/saver.ts";
import type { Job, Line, Report } from "./messages.ts";

/** The whole of site.js, which the build wraps in this function. So a worker starts with no request. */
declare function brinkTutorial(): void;

let source: string | undefined;

/** Resolves to a closing remark. The store takes the code's changes only if it ends well. */
export async function runScript(
  bench: Bench,
  code: string,
  print: (line: Line) => void,
  signal: AbortSignal,
): Promise<string> {
  source ??= URL.createObjectURL(new Blob([`(${brinkTutorial})()`], { type: "text/javascript" }));
  const { edits, store, clock } = bench;
  const job: Job = {
    engine: bench.engine.source,
    code,
    snapshot: await snapshotOf(store),
    clock: clock.state,
  };
  const worker = new Worker(source);
  const snapshot = await new Promise<Uint8Array | undefined>((resolve) => {
    if (signal.aborted) resolve(undefined);
    signal.addEventListener("abort", () => resolve(undefined));
    worker.onmessage = ({ data }: MessageEvent<Report>) =>
      data.kind === "end" ? resolve(data.snapshot) : print(data);
    worker.onerror = (event) => {
      event.preventDefault();
      print({ kind: "error", text: event.message });
      resolve(undefined);
    };
    worker.postMessage(job);
  });
  worker.terminate();
  if (snapshot === undefined) return `${signal.aborted ? "Stopped" : "Failed"}. Your keys are as they were.`;
  if (bench.edits !== edits)
    return "Finished, but its writes were dropped, because you used the store meanwhile.";
  await store.restore(snapshot);
  bench.changed();
  return "Finished.";
}
