// A terminal on the page.
import { complete, hint, topicOf, wordsOf } from "brinkdb/prompt";
import type { ComponentChildren } from "preact";
import { useLayoutEffect, useMemo, useRef, useState } from "preact/hooks";
import { Button } from "../kit/controls.tsx";
import type { Client } from "../lesson.ts";
import { History } from "./history.ts";
import { useSignal } from "./signal.ts";
import type { Terminal } from "./terminal.ts";

const SUGGESTIONS = 8;
/** A longer line has scrolled its hint out of sight. */
const LONGEST_ASSISTED = 300;

function sharedStart([first = "", ...rest]: string[]): string {
  let length = first.length;
  while (!rest.every((word) => word.startsWith(first.slice(0, length)))) length--;
  return first.slice(0, length);
}

function assistFor(line: string) {
  const text = line.length > LONGEST_ASSISTED ? "" : line;
  const [all, typed] = complete(text);
  const words = typed === "" ? [] : all;
  const stem = line.slice(0, line.length - typed.length);
  const tabbed = words.length === 0 ? line : stem + sharedStart(words) + (words.length === 1 ? " " : "");
  return { words, stem, tabbed, ghost: hint(text), topic: topicOf(wordsOf(text) ?? []) };
}

function Waiting({ terminal }: { terminal: Terminal }) {
  const behind = terminal.waiting > 0 ? `, with ${terminal.waiting} more to run` : "";
  return (
    <div class="assist waiting">
      <span role="status">{terminal.state === "blocked" ? `Waiting for a reply${behind}` : "Listening"}</span>
      <Button kind="quiet" onClick={() => terminal.cancel()}>
        Cancel
      </Button>
    </div>
  );
}

interface Props {
  terminal: Terminal;
  client: Client;
  /** Buttons for the title bar. */
  children?: ComponentChildren;
}

export function Prompt({ terminal, client, children }: Props) {
  const { entries, prompt, state } = useSignal(terminal);
  const [line, setLine] = useState("");
  const history = useMemo(() => new History(), []);
  const log = useRef<HTMLDivElement>(null);
  const input = useRef<HTMLInputElement>(null);
  const { words, stem, tabbed, ghost, topic } = useMemo(() => assistFor(line), [line]);
  useLayoutEffect(() => {
    const element = log.current as HTMLDivElement;
    const follow = new ResizeObserver(() => element.scrollTo(0, element.scrollHeight));
    follow.observe(element);
    return () => follow.disconnect();
  }, [entries]);

  const show = (text: string): void => {
    // At once, since the next key may come before the next drawing.
    if (input.current) input.current.value = text;
    setLine(text);
  };
  const enter = (text: string): void => {
    for (const each of text.split(/\r\n?|\n/).slice(-20)) history.add(each);
    show("");
    terminal.enter(text);
  };
  const onKeyDown = (event: KeyboardEvent): void => {
    const { value, selectionStart, selectionEnd } = input.current as HTMLInputElement;
    const key = `${event.ctrlKey ? "Ctrl-" : ""}${event.shiftKey ? "Shift-" : ""}${event.key}`;
    if (event.isComposing) return;
    if (key === "Enter") enter(value);
    else if (key === "ArrowUp" || key === "ArrowDown") show(history.move(key === "ArrowUp" ? 1 : -1, value));
    // With nothing to complete, Tab moves on, so the keyboard is never trapped.
    else if (key === "Tab" && tabbed !== value) show(tabbed);
    else if (key === "Ctrl-l") terminal.clear();
    else if (key === "Escape" || (key === "Ctrl-c" && selectionStart === selectionEnd)) {
      show("");
      terminal.cancel();
    } else return;
    event.preventDefault();
  };
  const onPaste = (event: ClipboardEvent): void => {
    const text = event.clipboardData?.getData("text") ?? "";
    if (!/[\r\n]/.test(text)) return;
    event.preventDefault();
    const { value, selectionStart, selectionEnd } = input.current as HTMLInputElement;
    enter(value.slice(0, selectionStart ?? 0) + text + value.slice(selectionEnd ?? 0));
  };
  // Not by touch, which would raise a keyboard over the replies.
  const onPointerUp = ({ pointerType }: PointerEvent): void => {
    if (pointerType === "mouse" && getSelection()?.isCollapsed) input.current?.focus();
  };
  const pick = (word: string): void => {
    show(`${stem}${word} `);
    input.current?.focus();
  };

  return (
    <div class="terminal" data-client={client} onPointerUp={onPointerUp}>
      <div class="terminal-head">
        <span class={`client client-${client}`}>Client {client}</span>
        {children}
      </div>
      <div class="log" role="log" tabIndex={0} aria-label={`Replies to ${client}`} ref={log}>
        {entries.length === 0 && (
          <pre class="note">
            {client === "A"
              ? "Type a Redis command, or HELP. Tab completes, and / brings you here."
              : "Another connection to the same store."}
          </pre>
        )}
        {entries.map((entry) => (
          <pre key={entry.id} class={entry.kind}>
            {entry.prompt && <span class="ps">{entry.prompt}</span>}
            {entry.text}
          </pre>
        ))}
      </div>
      {state !== "ready" && <Waiting terminal={terminal} />}
      {state === "ready" && (topic || words.length > 0) && (
        <div class="assist">
          {topic && (words.length === 0 || stem === "")
            ? topic.summary.replaceAll("`", "")
            : words.slice(0, SUGGESTIONS).map((word) => (
                <button type="button" tabIndex={-1} key={word} onClick={() => pick(word)}>
                  {word}
                </button>
              ))}
        </div>
      )}
      <div class="line">
        <span class="ps">{prompt}</span>
        <div class="field">
          <div class="ghost" aria-hidden="true">
            <span>{ghost && line}</span>
            {ghost}
          </div>
          <input
            ref={input}
            aria-label={client === "A" ? "Command" : "Client B"}
            autocapitalize="off"
            autocomplete="off"
            autocorrect="off"
            spellcheck={false}
            enterkeyhint="send"
            onInput={(event) => setLine(event.currentTarget.value)}
            onKeyDown={onKeyDown}
            onPaste={onPaste}
          />
        </div>
      </div>
    </div>
  );
}
