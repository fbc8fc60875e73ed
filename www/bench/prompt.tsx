// A terminal on the page.
import { complete, hint } from "brinkdb/prompt";
import { useLayoutEffect, useRef, useState } from "preact/hooks";
import type { Client } from "../lesson.ts";
import { useSignal } from "./signal.ts";
import type { Terminal } from "./terminal.ts";

export function Prompt({ terminal, client }: { terminal: Terminal; client: Client }) {
  const { entries, prompt } = useSignal(terminal);
  const [line, setLine] = useState("");
  const log = useRef<HTMLDivElement>(null);
  useLayoutEffect(() => log.current?.scrollTo(0, log.current.scrollHeight), [entries]);
  return (
    <section class="terminal" aria-label={`Client ${client}`}>
      <div class="log" role="log" tabIndex={0} aria-label={`Replies to client ${client}`} ref={log}>
        {entries.map((entry) => (
          <pre key={entry.id} class={entry.kind}>
            {entry.prompt && <span class="ps">{entry.prompt}</span>}
            {entry.text}
          </pre>
        ))}
      </div>
      <div class="line">
        <span class="ps">{prompt}</span>
        <input
          aria-label={client === "A" ? "Command" : "Client B"}
          value={line}
          title={hint(line)}
          onInput={(event) => setLine(event.currentTarget.value)}
          onKeyDown={(event) => {
            const { value } = event.currentTarget;
            if (event.key === "Escape") terminal.cancel();
            if (event.key === "ArrowRight") terminal.print("note", complete(value)[0].join(" "));
            if (event.key !== "Enter") return;
            terminal.enter(value);
            setLine("");
          }}
        />
      </div>
    </section>
  );
}
