// A blocking command, from the Worker's side: try it, wait for its keys to change, and try again.
//
// Only a try takes anything, and only a Worker that lives makes one. With each try goes a probe, which reads
// what the command waits on; the object says when the probe's reply has changed.
import { concat, type Frame, frameOf, framesOf, readerOf } from "../../runtime/bytes.ts";
import { BrinkError } from "../../runtime/error.ts";
import { utf8 } from "../../runtime/writer.ts";
import type { Batches } from "./batches.ts";
import { closed, newId, type Remote } from "./remote.ts";

/** The reply of a command whose time is up. */
const NIL = Uint8Array.of(0);

const decoder = /* @__PURE__ */ new TextDecoder();

interface Waiting {
  keys: Uint8Array[];
  /** Zero is for ever. */
  millis: number;
  /** For streams: the place of the first id among the words. */
  idsAt?: number;
  /** What to watch, if not the keys' types. */
  probe?: Uint8Array;
}

/** It need be right only for commands that the engine accepts. */
function waitingOf(words: Uint8Array[]): Waiting {
  const word = (at: number): string => decoder.decode(words.at(at)).toUpperCase();
  const name = word(0);
  // A load changes its entry, but not the type of it.
  if (name === "CACHE.WAIT")
    return { keys: [], millis: Number(word(3)), probe: frameOf(["WATCH.STAMP", words[1] ?? ""]) };
  if (name.endsWith("MPOP"))
    return { keys: words.slice(3, 3 + Number(word(2))), millis: Number(word(1)) * 1000 };
  if (!name.startsWith("XREAD"))
    return { keys: words.slice(1, /MOVE|PUSH/.test(name) ? 2 : -1), millis: Number(word(-1)) * 1000 };
  let [at, millis] = [1, 0];
  for (; at < words.length && word(at) !== "STREAMS"; at += { GROUP: 3, NOACK: 1 }[word(at)] ?? 2)
    if (word(at) === "BLOCK") millis = Number(word(at + 1));
  const idsAt = (words.length + at + 1) >> 1;
  return { keys: words.slice(at + 1, idsAt), millis, idsAt };
}

/** `$` means after the entry that was last at the first try, not at each. */
function pinIds(words: Uint8Array[], idsAt: number, seen: Uint8Array): void {
  const reader = readerOf(seen);
  for (let at = idsAt; at < words.length; at++) {
    const [last] = reader.value() as [id: string][];
    if (decoder.decode(words[at]) === "$") words[at] = utf8(last?.[0] ?? "0-0");
  }
}

export async function wait(
  remote: Remote,
  batches: Batches,
  request: Uint8Array,
  signal: AbortSignal | undefined,
): Promise<Uint8Array> {
  const { words } = framesOf(request)[0] as Frame;
  const { keys, millis, idsAt, probe: own } = waitingOf(words);
  const probe =
    own ??
    concat(
      keys.map((key) =>
        idsAt ? frameOf(["XREVRANGE", key, "+", "-", "COUNT", "1"]) : frameOf(["TYPE", key]),
      ),
    );
  const since = Date.now();
  const until = millis > 0 ? since + millis : Number.POSITIVE_INFINITY;
  for (let first = true; ; first = false) {
    const replies = await batches.send(concat([frameOf(words), probe]));
    const reader = readerOf(replies);
    const reply = reader.value(true);
    const code = reply instanceof BrinkError ? reply.code : undefined;
    // A value of another type that comes while a pop waits does not end the wait.
    const mayEnd = first || code !== "WRONGTYPE" || !/POP$|POPM/i.test(decoder.decode(words[0]));
    if (code !== "WOULDBLOCK" && mayEnd) return replies.subarray(0, reader.at);
    const seen = replies.slice(reader.at);
    if (idsAt) pinIds(words, idsAt, seen);
    if (Date.now() >= until) return NIL;

    const id = newId();
    const parked = remote.call((stub) => stub.park(id, probe, seen, since, until - Date.now()));
    await remote.whileOpen(parked, signal);
    if (remote.isClosed || signal?.aborted) {
      await remote.callOnce((stub) => stub.unpark(id)).catch(() => {});
      throw signal?.aborted ? signal.reason : closed();
    }
  }
}
