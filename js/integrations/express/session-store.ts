// A store for express-session. A session is a hash, and a save writes only the fields that its request changed.
import { EventEmitter } from "node:events";
import type { Db } from "../../client/db.ts";
import { BrinkError } from "../../runtime/error.ts";
import { type Duration, duration, known } from "../../runtime/options.ts";
import type { AsyncDb } from "../../stores/async-db.ts";
import { Keys, unlessNew } from "./keys.ts";

export interface SessionStoreOptions {
  /** Keeps these sessions apart from others in the store. Default `"default"`. */
  name?: string;
  /** How long an unused session lasts if its cookie has no expiry. Default `"1d"`. */
  ttl?: Duration;
}

// biome-ignore lint/suspicious/noExplicitAny: naming express-session's types would make every user install them
type Theirs = any;
type Callback<T = undefined> = (error: Theirs, value?: T) => void;
/** Each field's JSON. */
type Fields = Map<string, string>;

let base: Theirs;

/** Only express-session can make its session objects. It is loaded late, since most users of this entry lack it. */
async function loadBase(): Promise<void> {
  try {
    base = (await import("express-session")).default.Store.prototype;
  } catch (cause) {
    throw new BrinkError("INVALID", "SessionStore needs the package express-session", { cause });
  }
}

/** The callback runs outside the promise, so that what it throws is not taken for the store's failure. */
function settle<T>(work: Promise<T>, callback: Callback<T> | undefined): void {
  work.then(
    (value) => queueMicrotask(() => callback?.(null, value)),
    (error) => queueMicrotask(() => callback?.(error)),
  );
}

function fieldsOf(session: object): Fields {
  const fields: Fields = new Map();
  for (const [name, value] of Object.entries(session)) {
    const json = JSON.stringify(value);
    if (json !== undefined) fields.set(name, json);
  }
  return fields;
}

export class SessionStore extends EventEmitter {
  readonly #keys: Keys;
  readonly #ttl: number;
  /** What the store held when each session object was loaded or last saved. */
  readonly #seen = new WeakMap<object, { id: string; fields: Fields }>();

  constructor(store: Db | AsyncDb, options: SessionStoreOptions = {}) {
    super();
    const { name = "default", ttl = "1d" } = known("SessionStore", options, ["name", "ttl"]);
    this.#keys = new Keys("SessionStore", store, "express-session", name);
    this.#ttl = duration("ttl", ttl);
  }

  get(id: string, callback: Callback<Theirs>): void {
    settle(this.#get(id), callback);
  }

  set(id: string, session: Theirs, callback?: Callback): void {
    settle(this.#set(id, session), callback);
  }

  touch(id: string, session: Theirs, callback?: Callback): void {
    settle(
      this.#run(() => this.#keys.db.pexpire(this.#keys.prefix + id, this.#lifeOf(session))),
      callback,
    );
  }

  destroy(id: string, callback?: Callback): void {
    settle(
      this.#run(() => this.#keys.db.del(this.#keys.prefix + id)),
      callback,
    );
  }

  /** Every session, by its id. */
  all(callback: Callback<Record<string, Theirs>>): void {
    settle(this.#all(), callback);
  }

  length(callback: Callback<number>): void {
    settle(
      this.#keys.list().then(({ size }) => size),
      callback,
    );
  }

  clear(callback?: Callback): void {
    settle(
      this.#run(() => this.#keys.clear()),
      callback,
    );
  }

  /** The rest is what express-session's own base class gives a store. */
  createSession(request: Theirs, data: Theirs): Theirs {
    const session = base.createSession.call(this, request, data);
    const seen = this.#seen.get(data);
    if (seen) this.#seen.set(session, seen);
    return session;
  }

  regenerate(request: Theirs, callback: Callback): void {
    this.destroy(request.sessionID, (error) => {
      (this as Theirs).generate(request);
      callback(error);
    });
  }

  load(id: string, callback: Callback<Theirs>): void {
    const request = { sessionID: id, sessionStore: this };
    settle(
      this.#get(id).then((data) => (data ? this.createSession(request, data) : undefined)),
      callback,
    );
  }

  async #get(id: string): Promise<object | null> {
    if (!base) await loadBase();
    const stored = (await this.#keys.db.call("HGETALL", this.#keys.prefix + id)) as string[];
    if (stored.length === 0) return null;
    const fields: Fields = new Map();
    for (let at = 0; at < stored.length; at += 2) fields.set(stored[at] as string, stored[at + 1] as string);
    const data = Object.fromEntries(Array.from(fields, ([name, json]) => [name, JSON.parse(json)]));
    this.#seen.set(data, { id, fields });
    return data;
  }

  async #set(id: string, session: object): Promise<undefined> {
    const [key, fields, life] = [this.#keys.prefix + id, fieldsOf(session), this.#lifeOf(session)];
    const seen = this.#seen.get(session);
    const before = seen?.id === id ? seen.fields : undefined;
    const changed = [...fields].filter(([name, json]) => before?.get(name) !== json).flat();
    const removed = [...(before?.keys() ?? [])].filter((name) => !fields.has(name));
    const saving = this.#keys.atomically([
      ...(before ? [] : [["DEL", key] as const]),
      ...(changed.length > 0 ? [["HSET", key, changed] as const] : []),
      ...(removed.length > 0 ? [["HDEL", key, removed] as const] : []),
      // One that was destroyed meanwhile stays gone.
      ...(before ? [unlessNew(key)] : []),
      ["PEXPIRE", key, life],
    ]);
    await saving.catch(async (error) => {
      // A full store takes no change, but a session that is in use must not run out.
      if (error.code === "OOM" && before) await this.#keys.db.pexpire(key, life);
      throw error;
    });
    this.#seen.set(session, { id, fields });
  }

  async #all(): Promise<Record<string, object>> {
    const found: [string, object][] = [];
    for (const key of await this.#keys.list()) {
      const id = key.slice(this.#keys.prefix.length);
      const data = await this.#get(id);
      if (data) found.push([id, data]);
    }
    return Object.fromEntries(found);
  }

  /** The in-memory store throws where others reject. */
  async #run(action: () => unknown): Promise<undefined> {
    await action();
  }

  #lifeOf({ cookie }: { cookie?: { expires?: Date | string | null } }): number {
    return cookie?.expires ? new Date(cookie.expires).getTime() - Date.now() : this.#ttl;
  }
}
