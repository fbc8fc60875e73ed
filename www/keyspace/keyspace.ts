// A page of the store's keys, kept up to date by a client of its own. That client has NO-TOUCH on, so eviction does
// not see it. Reading a value counts as a hit, so values are read again only when WATCH says that one has changed.
import type { Db } from "brinkdb";
import { quoted, Session, toBytes, type Value, wordsOf } from "brinkdb/prompt";
import { Signal } from "../bench/signal.ts";
import { type Ask, bytesOf, type Contents, itemsOf, numberOf, read, shown, textOf } from "./reader.ts";

export const PAGE = 30;
/** A scan stops once it has this many keys to choose the page from. */
const ENOUGH = 300;
const SLICE_MS = 8;

export interface Key {
  /** Quoted, as a command takes it. */
  id: string;
  name: string;
  type: string;
  encoding: string;
  bytes: number;
  expiresAt: number | undefined;
  contents: Contents;
  /** The number of the look that last saw the value change. */
  changedAt: number;
}

const byName = new Intl.Collator("en", { numeric: true }).compare;

export class Keyspace extends Signal {
  keys: Key[] = [];
  total = 0;
  usedBytes = 0;
  database = 0;
  filter = "";
  /** Whether there are keys, or matches of the filter, beyond the page. */
  hasMore = false;
  looks = 0;
  /** True during this view's own commands, which are kept out of MONITOR. */
  isAsking = false;
  /** How many commands this view has run. */
  commands = 0;
  readonly #store: Db;
  readonly #now: () => number;
  readonly #open: () => Db;
  readonly #session: Session;
  readonly #bitmaps = new Set<string>();
  #reply: Value | undefined;
  #scratch: Db | undefined;
  /** Words of the latest commands. Those that are keys get a place on the page, however many keys there are. */
  #mentioned: string[] = [];
  /** The database whose keys are watched. */
  #watched: number | undefined;
  #looking = false;
  #isStale = false;
  #closed = false;

  constructor(store: Db, now: () => number, open: () => Db) {
    super();
    this.#store = store;
    this.#now = now;
    this.#open = open;
    const show = (value: Value): void => {
      this.#reply = value;
    };
    this.#session = new Session(store, { show, text() {}, clear() {} });
  }

  /** Learns from a line that has been run which keys the learner cares about, and which are bitmaps. */
  notice(line: string): void {
    const [name = "", ...words] = wordsOf(line.slice(0, 1000)) ?? [];
    const key = quoted(toBytes(words[/^bitop$/i.test(name) ? 1 : 0] ?? ""));
    if (/^(setbit|bitop|bitfield)$/i.test(name)) this.#bitmaps.add(key);
    else if (/^(set|del)$/i.test(name)) this.#bitmaps.delete(key);
    this.#mentioned = [...new Set([...words.slice(0, 2), ...this.#mentioned])].slice(0, 8);
  }

  search(filter: string): void {
    this.filter = filter;
    this.emit();
    void this.refresh();
  }

  async refresh(): Promise<void> {
    this.#isStale = true;
    if (this.#looking) return;
    this.#looking = true;
    try {
      while (this.#isStale && !this.#closed) {
        this.#isStale = false;
        const names = await this.#scan();
        if (!this.#closed) this.#look(names);
      }
    } finally {
      this.#looking = false;
    }
  }

  close(): void {
    this.#closed = true;
    this.#session.close();
  }

  /** An in-memory store has answered by the time that `run` returns its promise. */
  readonly #ask: Ask = (...words) => {
    const line = words.map((word) => quoted(word instanceof Uint8Array ? word : toBytes(String(word))));
    this.#reply = undefined;
    this.isAsking = true;
    this.commands++;
    this.#session.run(toBytes(line.join(" "))).catch(() => {});
    this.isAsking = false;
    return this.#reply ?? { type: "nil", bytes: new Uint8Array() };
  };

  async #scan(): Promise<Uint8Array[]> {
    const filter = this.filter.trim();
    const pattern = /[*?[]/.test(filter) ? filter : `*${filter}*`;
    const names: Uint8Array[] = [];
    let [cursor, since] = ["0", performance.now()];
    this.#ask("CLIENT", "NO-TOUCH", "ON");
    this.#ask("CLIENT", "SETNAME", "keyspace-view");
    this.#ask("SELECT", this.database);
    do {
      const [next, found] = itemsOf(
        this.#ask("SCAN", cursor, "MATCH", pattern, "COUNT", filter ? 2000 : ENOUGH),
      );
      names.push(...itemsOf(found).map(bytesOf));
      cursor = textOf(next) || "0";
      if (performance.now() - since < SLICE_MS) continue;
      await new Promise((resolve) => setTimeout(resolve));
      since = performance.now();
    } while (cursor !== "0" && names.length < ENOUGH && !this.#closed);
    return names;
  }

  #look(found: Uint8Array[]): void {
    const ask = this.#ask;
    const sorted = (names: Uint8Array[]): [string, Uint8Array][] =>
      [...new Map(names.map((name) => [quoted(name), name]))].sort(([a], [b]) => byName(a, b));
    const mayMiss = found.length > PAGE && this.filter.trim() === "";
    const pinned = mayMiss
      ? this.#mentioned.map(toBytes).filter((name) => textOf(ask("TYPE", name)) !== "none")
      : [];
    const page = [...new Map([...sorted(pinned), ...sorted(found)])].slice(0, PAGE);
    const before = new Map(this.keys.map((key) => [key.id, key]));
    ask("MULTI");
    const isSame = ask("EXEC").type !== "nil" && this.#watched === this.database;
    this.looks++;
    this.keys = page.flatMap(([id, name]) => this.#describe(id, name, before.get(id), isSame) ?? []);
    if (page.length > 0) ask("WATCH", ...page.map(([, name]) => name));
    this.#watched = this.database;
    this.hasMore = found.length > PAGE;
    this.total = numberOf(ask("DBSIZE"));
    this.usedBytes = this.#store.stats().usedBytes;
    this.emit();
  }

  #describe(id: string, name: Uint8Array, old: Key | undefined, isSame: boolean): Key | undefined {
    const [ask, now] = [this.#ask, this.#now()];
    const type = textOf(ask("TYPE", name));
    if (type === "none") return undefined;
    const left = numberOf(ask("PTTL", name));
    const bytes = numberOf(ask("MEMORY", "USAGE", name));
    const context = { ask, now, isBitmap: this.#bitmaps.has(id), estimate: this.#estimate };
    // What a group does to a stream leaves WATCH unmoved.
    const isKnown = old?.type === type && old.bytes === bytes && isSame && type !== "stream";
    const contents = isKnown ? old.contents : read(name, type, context);
    const isChanged = JSON.stringify(contents) !== JSON.stringify(old?.contents);
    return {
      id,
      name: shown(name),
      type,
      encoding: textOf(ask("OBJECT", "ENCODING", name)),
      bytes,
      expiresAt: left < 0 ? undefined : now + left,
      contents,
      changedAt: old && !isChanged ? old.changedAt : this.looks,
    };
  }

  readonly #estimate = (sketch: Uint8Array): number | undefined => {
    this.#scratch ??= this.#open();
    this.#scratch.set("copy", sketch);
    try {
      return this.#scratch.pfcount("copy");
    } catch {
      return undefined;
    }
  };
}
