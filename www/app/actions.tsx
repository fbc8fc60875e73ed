// Commands to click.
import { useState } from "preact/hooks";
import type { Bench } from "../bench/bench.ts";
import { duration } from "../kit/format.ts";
import type { Action } from "../lesson.ts";

function ActionButton({ action, bench }: { action: Action; bench: Bench }) {
  const [ran, setRan] = useState(false);
  const full = typeof action === "string" ? { run: action } : action;
  const [name, ...rest] = "run" in full ? full.run.split(" ") : [];
  const act = (): void => {
    setRan(true);
    bench.act(action);
  };
  return (
    <button type="button" class={`action${ran ? " ran" : ""}`} onClick={act}>
      {"skip" in full ? (
        <span class="skip">Move the clock forward {duration(full.skip * 1000)}</span>
      ) : (
        <code>
          <b>{name}</b> {rest.join(" ")}
        </code>
      )}
      {"client" in full && full.client && (
        <span class={`client client-${full.client}`}>Client {full.client}</span>
      )}
    </button>
  );
}

export function Actions({ actions, bench }: { actions: Action[]; bench: Bench }) {
  return (
    <div class="actions">
      {actions.map((action, at) => (
        <ActionButton key={at} action={action} bench={bench} />
      ))}
    </div>
  );
}
