// The bench on the page: the clock, the keys or the JavaScript pane, and the prompts.
import { useLayoutEffect, useState } from "preact/hooks";
import { Icon } from "../app/icon.tsx";
import { KeyspaceView } from "../keyspace/view.tsx";
import { Button } from "../kit/controls.tsx";
import { useInterval } from "../kit/hooks.ts";
import { ScriptPane } from "../script/pane.tsx";
import type { Bench } from "./bench.ts";
import type { Clock } from "./clock.ts";
import { Prompt } from "./prompt.tsx";
import { useSignal } from "./signal.ts";

const JUMPS = { "+10 s": 10_000, "+1 min": 60_000, "+1 h": 3_600_000 };
const PANES = ["Keys", "JavaScript"] as const;

function ClockControls({ clock }: { clock: Clock }) {
  const { paused } = useSignal(clock);
  const [, setSecond] = useState(0);
  useInterval(() => setSecond(Math.floor(clock.now() / 1000)), 200);
  return (
    <fieldset class={paused ? "clock paused" : "clock"} aria-label="The store's clock">
      <Button kind="quiet" onClick={() => (paused ? clock.resume() : clock.pause())}>
        <Icon name={paused ? "play" : "pause"} label={paused ? "Resume the clock" : "Pause the clock"} />
      </Button>
      <time>{new Date(clock.now()).toLocaleTimeString("en-GB")}</time>
      {Object.entries(JUMPS).map(([label, millis]) => (
        <Button key={label} kind="quiet" onClick={() => clock.advance(millis)}>
          {label}
        </Button>
      ))}
    </fieldset>
  );
}

export function Workbench({ bench }: { bench: Bench }) {
  const { A, B } = bench.terminals;
  const { state } = useSignal(bench.saver);
  const [pane, setPane] = useState<(typeof PANES)[number]>("Keys");
  const [hasSecond, setHasSecond] = useState(false);
  /** On a phone the bench is a strip below the lesson until it is raised. */
  const [isRaised, setRaised] = useState(false);
  useLayoutEffect(() => B.subscribe(() => setHasSecond(true)), [B]);

  return (
    <section class="bench" aria-label="Workbench" data-raised={isRaised} data-storage={state}>
      <div class="bench-bar">
        {PANES.map((name) => (
          <button
            type="button"
            class="tab"
            key={name}
            aria-pressed={pane === name}
            onClick={() => {
              setPane(name);
              setRaised(true);
            }}
          >
            {name}
          </button>
        ))}
        <ClockControls clock={bench.clock} />
        <span class="raise">
          <Button kind="quiet" onClick={() => setRaised(!isRaised)}>
            <Icon name={isRaised ? "down" : "up"} label={`${isRaised ? "Lower" : "Raise"} the workbench`} />
          </Button>
        </span>
      </div>
      <div class="pane" hidden={pane !== "Keys"}>
        <KeyspaceView keyspace={bench.keyspace} clock={bench.clock} />
      </div>
      <div class="pane" hidden={pane !== "JavaScript"}>
        <ScriptPane bench={bench} />
      </div>
      <div class="terminals">
        <Prompt terminal={A} client="A">
          {state === "failed" && <span role="alert">This browser cannot save your data.</span>}
          {!hasSecond && (
            <Button kind="quiet" onClick={() => setHasSecond(true)}>
              Second client
            </Button>
          )}
        </Prompt>
        {hasSecond && (
          <Prompt terminal={B} client="B">
            <Button kind="quiet" onClick={() => setHasSecond(false)}>
              Hide
            </Button>
          </Prompt>
        )}
      </div>
    </section>
  );
}
