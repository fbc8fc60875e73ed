// The replica's end: it keeps a link to the primary, and makes a new one whenever that breaks.
import type { Store } from "../client/store.ts";
import { BrinkError, invalid } from "../runtime/error.ts";
import type { Instance } from "../runtime/instance.ts";
import { Listener } from "../runtime/listener.ts";
import { abortSignal, callback, type Duration, duration, flag, known } from "../runtime/options.ts";
import { engineOf } from "../stores/local.ts";
import { Copy } from "./copy.ts";
import { type Address, type LinkState, NOWHERE, Roles, type Upstream } from "./roles.ts";
import * as wire from "./wire.ts";

export interface FollowOptions {
  /** Allows a store that holds keys. They are served until the primary's replace them. */
  replace?: boolean;
  /** A primary that is silent for this long is connected to again. Default 30 seconds. */
  timeout?: Duration;
  /** Hears why a link has ended, or could not be made. The replica tries again by itself. */
  onError?: (error: Error) => void;
}

export interface Replica {
  /** The data holds every write that the primary had acknowledged this many milliseconds ago. Infinity at first. */
  lag(): number;
  linkState(): LinkState;
  /** Resolves once the data holds every write that the primary had acknowledged before this call. */
  synced(options?: { signal?: AbortSignal }): Promise<void>;
  /** Stops following, keeps the data, and takes writes from now on. */
  promote(): void;
}

/** The signal aborts when the connection is no longer wanted. */
export type Connect = (signal: AbortSignal) => wire.ReplicaConnection | Promise<wire.ReplicaConnection>;

/** @internal */
export interface Route {
  address: Address;
  connect(signal: AbortSignal): ReturnType<Connect> | Promise<wire.Carrier>;
  /** It runs inside the call that changed the state. */
  onState?(state: LinkState): void;
}

const FIRST_RETRY_MS = 20;
const LAST_RETRY_MS = 2000;

interface Waiter {
  token: number;
  resolve(): void;
  reject(error: unknown): void;
}

/** A listener only to hear of the store's closing. */
class Following extends Listener implements Upstream {
  state: LinkState = "connecting";
  readonly address: Address;
  readonly #copy: Copy;
  readonly #route: Route;
  readonly #roles: Roles;
  readonly #onError: FollowOptions["onError"];
  readonly #waiters = new Set<Waiter>();
  readonly #ticker: ReturnType<typeof setInterval>;
  #attempt = new AbortController();
  #retry: ReturnType<typeof setTimeout> | undefined;
  #retryMs = FIRST_RETRY_MS;
  #wire: wire.Wire | undefined;
  /** The bytes of this link that have been dealt with, and how many of them the primary knows of. */
  #used = 0;
  #reported = 0;
  /** Unset while the link waits for this side. */
  #silentMs: number | undefined = 0;
  #lastToken = 0;
  #answered = Number.NEGATIVE_INFINITY;

  constructor(instance: Instance, copy: Copy, route: Route, timeout: number, { onError }: FollowOptions) {
    super(instance, (core) => core.connect());
    [this.#copy, this.#route, this.#onError, this.address] = [copy, route, onError, route.address];
    this.#roles = Roles.of(instance);
    this.#roles.upstream = this;
    this.#roles.report();
    instance.afterCall.push(this.#noticePromotion);
    // Silence is counted in ticks, so that a pause of this process is not held against the primary.
    this.#ticker = setInterval(() => {
      if (this.#silentMs !== undefined) this.#silentMs += wire.PING_MS;
      if ((this.#silentMs ?? 0) > timeout) this.#attempt.abort(wire.linkError("the primary went silent"));
      this.#ping();
      this.#roles.report();
    }, wire.PING_MS);
    this.#ticker.unref?.();
    queueMicrotask(() => this.#connect());
  }

  get position(): number {
    return this.#copy.position;
  }

  get hasData(): boolean {
    return this.#copy.hasData;
  }

  lag(): number {
    return this.state === "promoted" ? 0 : Math.max(0, Math.ceil(performance.now() - this.#answered));
  }

  async synced(options: { signal?: AbortSignal } = {}): Promise<void> {
    const signal = abortSignal(known("synced", options, ["signal"]).signal);
    signal?.throwIfAborted();
    if (!this.connected) throw this.#stopped();
    const waiter = { token: this.#ping() } as Waiter;
    const abort = (): void => waiter.reject(signal?.reason);
    signal?.addEventListener("abort", abort);
    // A caller that waits keeps the process alive between two tries.
    this.#ticker.ref?.();
    try {
      await new Promise<void>((resolve, reject) =>
        this.#waiters.add(Object.assign(waiter, { resolve, reject })),
      );
    } finally {
      signal?.removeEventListener("abort", abort);
      this.#waiters.delete(waiter);
      if (this.#waiters.size === 0) this.#ticker.unref?.();
    }
  }

  promote(): void {
    if (this.state === "promoted") return;
    if (!this.connected) throw this.#stopped();
    this.instance.call((core) => core.setHorizon(Number.POSITIVE_INFINITY));
    this.instance.tick();
  }

  hear(): void {}

  fail(): void {
    this.#stop("closed");
  }

  /** REPLICAOF NO ONE is the engine's to answer. */
  readonly #noticePromotion = (): void => {
    if (!this.instance.call((core) => core.isFollowing())) this.#stop("promoted");
  };

  #stop(state: LinkState): void {
    const { afterCall } = this.instance;
    afterCall.splice(afterCall.indexOf(this.#noticePromotion), 1);
    clearInterval(this.#ticker);
    clearTimeout(this.#retry);
    this.#roles.upstream = undefined;
    this.#enter(state);
    this.disconnect();
    // The signal's listeners are the user's code, which must not run inside a command.
    this.#wire?.end(this.#stopped());
    queueMicrotask(() => this.#attempt.abort(this.#stopped()));
    for (const waiter of this.#waiters) waiter.reject(this.#stopped());
  }

  #stopped(): BrinkError {
    return new BrinkError(
      "CLOSED",
      this.state === "promoted" ? "the replica was promoted" : "the store is closed",
    );
  }

  #enter(state: LinkState): void {
    if (state === this.state) return;
    this.state = state;
    this.#roles.report();
    this.#route.onState?.(state);
  }

  /** Returns its token. Pings that are lost with a link are made good by later ones. */
  #ping(): number {
    // Some clocks are coarse, or stand still.
    this.#lastToken = Math.max(performance.now(), this.#lastToken + 0.001);
    this.#reported = this.#used;
    this.#wire?.send(wire.PING, { position: this.position, number: this.#used, token: this.#lastToken });
    return this.#lastToken;
  }

  #connect(): void {
    if (!this.connected) return;
    this.#attempt = new AbortController();
    this.#silentMs = 0;
    this.#link(this.#attempt.signal).catch((error) => {
      this.#attempt.abort(error);
      this.#wire = undefined;
      if (!this.connected) return;
      this.#enter("connecting");
      this.#retry = setTimeout(() => this.#connect(), this.#retryMs * (0.5 + Math.random() / 2));
      this.#retry.unref?.();
      this.#retryMs = Math.min(this.#retryMs * 2, LAST_RETRY_MS);
      try {
        this.#onError?.(error);
      } catch {
        // A listener's fault must not end the following.
      }
    });
  }

  /** Opens a link, and gives a function for its next message. */
  async #open(signal: AbortSignal): Promise<() => Promise<wire.Message>> {
    const carrier = await new Promise<wire.Carrier>((resolve, reject) => {
      signal.addEventListener("abort", () => reject(signal.reason));
      (async () => wire.carrierOf(await this.#route.connect(signal)))()
        .then((carrier) => (signal.aborted ? carrier.close() : resolve(carrier)))
        .catch(reject);
    });
    const bell = new wire.Bell();
    let [inbox, taken]: [wire.Message[], wire.Message[]] = [[], []];
    const hear = (message: wire.Message): void => {
      if (message.type === wire.REFUSAL) throw wire.linkError(new TextDecoder().decode(message.body));
      inbox.push(message);
      bell.ring();
    };
    const link = new wire.Wire(carrier, hear, () => bell.ring());
    signal.addEventListener("abort", () => link.end(signal.reason));
    if (signal.aborted) link.end(signal.reason);
    [this.#wire, this.#used] = [link, 0];
    link.send(wire.HELLO, { position: this.position, number: wire.VERSION, body: this.#copy.history });
    this.#ping();
    return async () => {
      this.#silentMs = 0;
      while (taken.length + inbox.length === 0 && !link.failure) await bell.wait();
      this.#silentMs = undefined;
      if (taken.length === 0) [inbox, taken] = [[], inbox.reverse()];
      // What came before a break still counts: it may be the last that a primary ever sent.
      const message = taken.pop();
      if (message === undefined || !this.connected) throw link.failure;
      this.#used += wire.sizeOf(message);
      if (this.#used - this.#reported > wire.WINDOW / 8) this.#ping();
      return message;
    };
  }

  /** Never resolves. A promotion can come at any `await`, and after it nothing may touch the data. */
  async #link(signal: AbortSignal): Promise<void> {
    const copy = this.#copy;
    const next = await this.#open(signal);
    for (;;) {
      const first = await next();
      const isCommit = first.type !== wire.SNAPSHOT && first.type !== wire.PONG;
      const message = isCommit ? await copy.gather(first, next) : first;
      for (let waiting = copy.ready(); waiting; waiting = copy.ready()) await waiting;
      if (!this.connected) throw this.#stopped();
      if (message.type === wire.SNAPSHOT) {
        this.#enter("loading");
        await copy.load(message, next);
      } else if (isCommit) copy.apply(message);
      else if (message.token > 0) this.#confirm(message);
    }
  }

  #confirm({ token, number: time }: wire.Message): void {
    this.#copy.reach(time);
    [this.#answered, this.#retryMs] = [token, FIRST_RETRY_MS];
    this.#enter("following");
    this.#roles.report();
    for (const waiter of this.#waiters) if (waiter.token <= token) waiter.resolve();
  }
}

/** @internal */
export function followOver<S extends Store>(store: S, route: Route, options: FollowOptions): S & Replica {
  const { instance, keeper } = engineOf("follow", store);
  const {
    replace = false,
    timeout = wire.TIMEOUT,
    onError,
  } = known("follow", options, ["replace", "timeout", "onError"]);
  const patience = duration("timeout", timeout, 1000);
  if (onError !== undefined) callback("onError", onError);
  if (Roles.of(instance).upstream) throw invalid("the store is a replica already");
  const hasData = instance.ready().stats().keys > 0;
  if (!flag("replace", replace) && hasData)
    throw invalid(
      "the store holds keys, which the primary's would replace; give replace: true to allow that",
    );
  // A new engine would follow nobody, and take writes.
  if (keeper) instance.afterCrash = "stored";
  const following = new Following(instance, new Copy(instance, keeper, hasData), route, patience, options);
  return Object.assign(store, {
    lag: () => following.lag(),
    linkState: () => following.state,
    synced: (options) => following.synced(options),
    promote: () => following.promote(),
  } satisfies Replica);
}

/**
 * Makes a store a read-only copy of another, and returns it with a replica's methods. `connect` is called for each
 * link, and the primary's side gives its end to `feedReplica`. Closing the store ends it all.
 */
export function follow<S extends Store>(
  store: S,
  connect: Connect,
  options: FollowOptions = {},
): S & Replica {
  return followOver(store, { address: NOWHERE, connect: callback("follow's connect", connect) }, options);
}
