// The Durable Object: one store, kept in the object's SQLite database.
import { DurableObject } from "cloudflare:workers";
import { BrinkError, invalid } from "../../runtime/error.ts";
import type { Layout, Pass } from "../shards/layout.ts";
import { Audience, type Sockets } from "./audience.ts";
import { Gate, type KeyValues } from "./gate.ts";
import { enginesFor, type ObjectOptions } from "./options.ts";
import { Parking } from "./parking.ts";
import { platform } from "./platform.ts";
import {
  type Calls,
  type Failure,
  fromParcel,
  KEEP_MS,
  LATE_MS,
  MAX_REPLY,
  type Parcel,
  type Socket,
  toFailure,
  toParcel,
} from "./protocol.ts";
import { Resident } from "./resident.ts";
import type { SqlStorage } from "./rows.ts";
import { watched } from "./stall.ts";

/** Replies up to this size are always kept for a retry. */
const SMALL_REPLIES = 256;
/** The part of `maxMemory` that larger ones may take in each span of `KEEP_MS`. */
const KEPT_SHARE = 1 / 32;

// The published types must not need Cloudflare's. The brand is how those recognise a Durable Object.
const Base = DurableObject as new (state: object, env: unknown) => { __DURABLE_OBJECT_BRAND: never };

function packWithin(replies: readonly Uint8Array[]): Parcel {
  let room = MAX_REPLY - 4 * replies.length;
  return toParcel(
    replies.map((reply) => {
      if (reply.length > room) return new Uint8Array();
      room -= reply.length;
      return reply;
    }),
  );
}

function checked(storage: SqlStorage): SqlStorage {
  try {
    storage.sql.exec("SELECT 1");
    return storage;
  } catch {
    throw invalid("BrinkObject needs SQLite storage: list its class under new_sqlite_classes");
  }
}

/** A store in a Durable Object. Export it from the Worker, bind it, and pass the binding to `connect`. */
export class BrinkObject extends Base {
  /** A subclass may set its own. */
  static options: ObjectOptions = {};

  readonly #resident: Resident;
  readonly #parking: Parking;
  readonly #audience: Audience;
  readonly #gate: Gate;
  #kept = { bytes: 0, until: 0 };

  constructor(state: object, env: unknown) {
    super(state, env);
    const context = state as Sockets & { storage: SqlStorage & { kv: KeyValues } };
    this.#audience = new Audience(context, (pass) => this.#gate.admit(pass));
    this.#resident = new Resident(enginesFor(platform, new.target.options), checked(context.storage), {
      loaded: (host) => this.#audience.resume(host),
      committed: () => this.#parking.stir(),
    });
    this.#parking = new Parking(this.#resident);
    this.#gate = new Gate(context.storage.kv);
  }

  /** @internal */
  run(id: string, requests: Parcel, firstTriedAt?: number, pass?: Pass): Promise<Parcel | Failure> {
    const running = this.#resident.use(requests.length, async (host) => {
      if (firstTriedAt !== undefined) {
        await host.keeper.ready();
        // The first try may have run before a reshard closed the object.
        if (Date.now() - firstTriedAt > LATE_MS || this.#gate.hasClosedOn(pass))
          throw new BrinkError(
            "UNAVAILABLE",
            "the store was out of reach, and the call may or may not have run",
          );
      }
      this.#gate.admit(pass);
      const once = { id, keepMs: KEEP_MS, mayKeep: (bytes: number) => this.#mayKeep(bytes) };
      const replies = await host.sendOnce(once, fromParcel(requests));
      if (replies.length > 0) return packWithin(replies);
      throw new BrinkError("UNAVAILABLE", "the call ran, but its reply was lost and was too large to keep");
    });
    return running.catch(toFailure);
  }

  /** @internal */
  park(...args: Parameters<Calls["park"]>): Promise<void> {
    return this.#parking.park(...args);
  }

  /** @internal */
  unpark(id: string): void {
    this.#parking.unpark(id);
  }

  /** @internal */
  async layout(next?: Layout, onlyIfEmpty = false): ReturnType<Calls["layout"]> {
    const gate = this.#gate;
    const countKeys = async (): Promise<number> => (await this.#resident.use(0, (host) => host.stats())).keys;
    try {
      if (next && (await gate.advance(next, onlyIfEmpty ? countKeys : undefined))) {
        // Whoever waits here was admitted under the layout before.
        this.#audience.dismiss(new BrinkError("RESHARDING", "the store's count of shards is changing"));
        this.#parking.wakeAll();
      }
      return gate.layout;
    } catch (error) {
      return toFailure(error);
    }
  }

  /** @internal */
  stats(pass?: Pass): ReturnType<Calls["stats"]> {
    const counting = this.#resident.use(0, (host) => {
      this.#gate.admit(pass);
      return host.stats();
    });
    return counting.catch(toFailure);
  }

  /** @internal */
  snapshot(): ReturnType<Calls["snapshot"]> {
    return new Promise((resolve, reject) => {
      const streaming = this.#resident.use(0, async (host) => {
        await host.keeper.ready();
        this.#gate.admit();
        const { stream, ended } = watched(host.snapshot());
        resolve(stream);
        await ended;
      });
      streaming.catch(toFailure).then((failure) => failure && resolve(failure), reject);
    });
  }

  /** @internal */
  restore(source: ReadableStream<Uint8Array>): ReturnType<Calls["restore"]> {
    const restoring = this.#resident.use(Number.POSITIVE_INFINITY, async (host) => {
      await this.#gate.whileRestoring(() => host.restore(watched(source).stream));
      this.#parking.stir();
      return undefined;
    });
    return restoring.catch(toFailure);
  }

  /** @internal */
  fetch(request: Request): Response {
    const size = Number(request.headers.get("Brink-Subscribe"));
    const shards = Number(request.headers.get("Brink-Shards"));
    if (size > 0) return this.#audience.accept(size, { shards }, this.#resident);
    return new Response("This object is reached through connect() of brinkdb/cloudflare.", { status: 404 });
  }

  /** @internal */
  webSocketMessage(socket: Socket, message: ArrayBuffer): Promise<void> {
    return this.#audience.join(socket, message, this.#resident);
  }

  /** @internal */
  webSocketClose(socket: Socket): Promise<void> {
    return this.#audience.leave(socket);
  }

  /** @internal */
  webSocketError(socket: Socket): Promise<void> {
    return this.#audience.leave(socket);
  }

  #mayKeep(bytes: number): boolean {
    if (bytes <= SMALL_REPLIES) return true;
    const now = Date.now();
    if (now >= this.#kept.until) this.#kept = { bytes: 0, until: now + KEEP_MS };
    if (this.#kept.bytes + bytes > this.#resident.engines.maxMemory * KEPT_SHARE) return false;
    this.#kept.bytes += bytes;
    return true;
  }
}
