// An object's snapshot and log, in as few SQLite rows as may be: each row written or deleted is billed.
import { concat } from "../../runtime/bytes.ts";
import { sleep } from "../../runtime/timers.ts";
import type { Draft, Storage } from "../storage.ts";

/** Half of what Cloudflare allows in a row. */
const ROW_BYTES = 1024 * 1024;
/** Commits are added to the last row up to this size, which leaves few rows to read on waking, or to delete. */
const TAIL_BYTES = 8 * 1024;
/** A commit lets the event loop turn while calls keep coming, but no more often than this. */
const GATHER_ROUNDS = 8;

const SCHEMA = `
  CREATE TABLE brink_log (id INTEGER PRIMARY KEY, bytes BLOB NOT NULL);
  CREATE TABLE brink_snapshot (id INTEGER PRIMARY KEY, bytes BLOB NOT NULL);
  CREATE TABLE brink_published (id INTEGER PRIMARY KEY, first INTEGER NOT NULL, last INTEGER NOT NULL)`;

export interface SqlStorage {
  sql: {
    exec(query: string, ...bindings: unknown[]): { raw(): Iterable<unknown[]> };
    databaseSize: number;
  };
  transactionSync(action: () => void): void;
  sync(): Promise<void>;
}

export interface Traffic {
  /** How many calls have come so far. */
  calls(): number;
  committed(): void;
  /** A snapshot has begun, which may outlast the calls. */
  drafting(): void;
}

export class Rows implements Storage {
  /** A snapshot is being written. */
  isDrafting = false;
  readonly #storage: SqlStorage;
  readonly #traffic: Traffic;
  /** The tables are made by the first write, so that an object that is only read stores nothing. */
  #exists = false;
  #lastId = 0;
  /** The last row of the log, while more may be added to it. */
  #tail: Uint8Array | undefined;

  constructor(storage: SqlStorage, traffic: Traffic) {
    this.#storage = storage;
    this.#traffic = traffic;
  }

  *readSnapshot(): Iterable<Uint8Array> {
    this.#exists = this.#query("SELECT 1 FROM sqlite_master WHERE name = 'brink_log'").length > 0;
    if (!this.#exists) return;
    const [first, last] = this.#published();
    for (let id = first; id <= last; id++) yield this.#read("brink_snapshot", id);
  }

  *readLog(): Iterable<Uint8Array> {
    [this.#lastId, this.#tail] = [0, undefined];
    if (!this.#exists) return;
    for (const [id] of this.#query("SELECT id FROM brink_log ORDER BY id") as [number][]) {
      const bytes = this.#read("brink_log", id);
      [this.#lastId, this.#tail] = [id, bytes.length < TAIL_BYTES ? bytes : undefined];
      yield bytes;
    }
  }

  async gather(): Promise<void> {
    for (let [round, seen] = [0, -1]; round < GATHER_ROUNDS && seen !== this.#traffic.calls(); round++) {
      seen = this.#traffic.calls();
      await sleep(0);
    }
  }

  async append(_position: number, commit: Uint8Array): Promise<void> {
    this.#create();
    const tail = this.#tail && commit.length < TAIL_BYTES ? this.#tail : undefined;
    const bytes = tail ? concat([tail, commit]) : commit;
    const id = tail ? this.#lastId : this.#lastId + 1;
    this.#storage.transactionSync(() => {
      this.#lastId = this.#write("brink_log", id, bytes) - 1;
    });
    this.#tail = bytes.length < TAIL_BYTES ? bytes : undefined;
    this.#traffic.committed();
    // Replies would be held for this anyway. Writes that come meanwhile share the next commit.
    await this.#storage.sync();
  }

  startSnapshot(): Draft {
    this.#create();
    const logEnd = this.#lastId;
    const first = this.#published()[1] + 1;
    const dropDraft = (): unknown => this.#query("DELETE FROM brink_snapshot WHERE id >= ?", first);
    let [next, held, heldBytes] = [first, [] as Uint8Array[], 0];
    const flush = (): void => {
      next = this.#write("brink_snapshot", next, concat(held));
      [held, heldBytes] = [[], 0];
    };
    // A crash may have left one.
    dropDraft();
    this.#tail = undefined;
    this.isDrafting = true;
    this.#traffic.drafting();
    return {
      write: (chunk) => {
        if (heldBytes + chunk.length > ROW_BYTES) flush();
        held.push(chunk);
        heldBytes += chunk.length;
      },
      publish: () => {
        this.isDrafting = false;
        this.#storage.transactionSync(() => {
          flush();
          this.#query("REPLACE INTO brink_published VALUES (1, ?, ?)", first, next - 1);
          this.#query("DELETE FROM brink_snapshot WHERE id < ?", first);
          this.#query("DELETE FROM brink_log WHERE id <= ?", logEnd);
        });
      },
      discard: () => {
        this.isDrafting = false;
        dropDraft();
      },
    };
  }

  /** No cursor stays open, since other statements run between the turns of a load. */
  #query(query: string, ...bindings: unknown[]): unknown[][] {
    return [...this.#storage.sql.exec(query, ...bindings).raw()];
  }

  #create(): void {
    if (!this.#exists) this.#storage.transactionSync(() => this.#query(SCHEMA));
    this.#exists = true;
  }

  /** The ids of the snapshot's first and last rows. */
  #published(): [number, number] {
    return (this.#query("SELECT first, last FROM brink_published")[0] ?? [1, 0]) as [number, number];
  }

  #read(table: string, id: number): Uint8Array {
    const [row] = this.#query(`SELECT bytes FROM ${table} WHERE id = ?`, id);
    if (row === undefined) throw new Error(`a row of ${table} is missing`);
    return new Uint8Array(row[0] as ArrayBuffer);
  }

  /** Returns the id after the last one used. */
  #write(table: string, first: number, bytes: Uint8Array): number {
    const upsert = `INSERT INTO ${table} VALUES (?, ?) ON CONFLICT (id) DO UPDATE SET bytes = excluded.bytes`;
    let id = first;
    for (let at = 0; at < bytes.length; at += ROW_BYTES)
      this.#query(upsert, id++, bytes.subarray(at, at + ROW_BYTES));
    return id;
  }
}
