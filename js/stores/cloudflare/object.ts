// The Durable Object: one store, kept in the object's SQLite database.
import { DurableObject } from "cloudflare:workers";
import { BrinkError, invalid } from "../../runtime/error.ts";
import { Audience, type Sockets } from "./audience.ts";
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
  #kept = { bytes: 0, until: 0 };

  constructor(state: object, env: unknown) {
    super(state, env);
    const context = state as Sockets & { storage: SqlStorage };
    this.#audience = new Audience(context);
    this.#resident = new Resident(enginesFor(platform, new.target.options), checked(context.storage), {
      loaded: (host) => this.#audience.resume(host),
      committed: () => this.#parking.stir(),
    });
    this.#parking = new Parking(this.#resident);
  }

  /** @internal */
  run(id: string, requests: Parcel, firstTriedAt?: number): Promise<Parcel | Failure> {
    const running = this.#resident.use(requests.length, async (host) => {
      if (firstTriedAt !== undefined) {
        await host.keeper.ready();
        if (Date.now() - firstTriedAt > LATE_MS)
          throw new BrinkError(
            "UNAVAILABLE",
            "the store was out of reach, and the call may or may not have run",
          );
      }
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
  stats(): ReturnType<Calls["stats"]> {
    return this.#resident.use(0, (host) => host.stats()).catch(toFailure);
  }

  /** @internal */
  snapshot(): ReturnType<Calls["snapshot"]> {
    return new Promise((resolve, reject) => {
      const streaming = this.#resident.use(0, async (host) => {
        await host.keeper.ready();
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
      await host.restore(watched(source).stream);
      this.#parking.stir();
      return undefined;
    });
    return restoring.catch(toFailure);
  }

  /** @internal */
  fetch(request: Request): Response {
    const size = Number(request.headers.get("Brink-Subscribe"));
    if (size > 0) return this.#audience.accept(size, this.#resident);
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
