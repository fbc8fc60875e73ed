// The JavaScript pane.
import { CodeJar } from "codejar";
import { useLayoutEffect, useRef, useState } from "preact/hooks";
import { tokensOf } from "../app/code.tsx";
import { isText, recall, remember } from "../app/local.ts";
import type { Bench } from "../bench/bench.ts";
import { Button } from "../kit/controls.tsx";
import type { Line } from "./messages.ts";
import { runScript } from "./run.ts";

const EXAMPLE = `import { rateLimiter } from "brinkdb";

// db holds the same keys as the prompt.
console.log("runs:", db.incr("runs"));

const api = rateLimiter(db, { name: "api", limit: 3, window: "1m" });
for (let call = 1; call <= 4; call++) {
  const { allowed } = await api.limit("ada");
  console.log(call, allowed ? "allowed" : "denied");
}
`;

function colour(editor: HTMLElement): void {
  const spans = tokensOf(editor.textContent ?? "").map(([className, textContent]) =>
    Object.assign(document.createElement("span"), { className, textContent }),
  );
  editor.replaceChildren(...spans);
}

export function ScriptPane({ bench }: { bench: Bench }) {
  const editor = useRef<HTMLDivElement>(null);
  const output = useRef<HTMLDivElement>(null);
  const [lines, setLines] = useState<Line[]>([]);
  const [running, setRunning] = useState<AbortController>();
  useLayoutEffect(() => {
    // Tab is left to the browser, so the keyboard is never trapped.
    const jar = CodeJar(editor.current as HTMLElement, colour, {
      tab: "  ",
      catchTab: false,
      addClosing: false,
    });
    jar.updateCode(recall("script", isText) ?? EXAMPLE);
    return () => jar.destroy();
  }, []);
  useLayoutEffect(() => () => running?.abort(), [running]);
  useLayoutEffect(() => {
    output.current?.scrollTo(0, output.current.scrollHeight);
  }, [lines]);

  const keep = (): void => remember("script", editor.current?.textContent || undefined);
  const run = async (): Promise<void> => {
    const control = new AbortController();
    const print = (line: Line): void => setLines((earlier) => [...earlier, line]);
    setLines([]);
    setRunning(control);
    try {
      print({
        kind: "note",
        text: await runScript(bench, editor.current?.textContent ?? "", print, control.signal),
      });
    } catch (error) {
      print({ kind: "error", text: String(error) });
    }
    setRunning(undefined);
  };
  const onKeyDown = (event: KeyboardEvent): void => {
    if (event.key !== "Enter" || !(event.ctrlKey || event.metaKey)) return;
    event.preventDefault();
    if (!running) void run();
  };

  return (
    <div class="script">
      {/* biome-ignore lint/a11y/useSemanticElements: a textarea cannot be coloured */}
      <div
        class="code editor"
        role="textbox"
        aria-multiline="true"
        aria-label="JavaScript"
        tabIndex={0}
        ref={editor}
        onKeyDownCapture={onKeyDown}
        onInput={keep}
        onKeyUp={keep}
        onBlur={keep}
      />
      <div class="script-bar">
        <Button kind="primary" onClick={running ? () => running.abort() : run}>
          {running ? "Stop" : "Run"}
        </Button>
        Ctrl+Enter runs it in a worker.
      </div>
      <div
        class="log output"
        role="log"
        aria-label="Output"
        tabIndex={0}
        ref={output}
        hidden={lines.length === 0}
      >
        {lines.map(({ kind, text }, at) => (
          <pre key={at} class={kind}>
            {text}
          </pre>
        ))}
      </div>
    </div>
  );
}
