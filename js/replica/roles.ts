// What INFO and ROLE say of a store's links. src/engine/admin/replication.rs fills in each `%`.
import type { Instance } from "../runtime/instance.ts";

export interface Address {
  host: string;
  port: number;
}

export type LinkState = "connecting" | "loading" | "following" | "promoted" | "closed";

export interface Upstream {
  readonly address: Address;
  readonly state: LinkState;
  readonly position: number;
  readonly hasData: boolean;
  lag(): number;
}

export interface Downstream {
  readonly address: Address;
  readonly isLoading: boolean;
  /** The last commit that the replica has said it holds. */
  readonly acknowledged: number;
  readonly silentMs: number;
}

/** For a link that is no socket. */
export const NOWHERE: Address = { host: "?", port: 0 };

const plain = (host: string): string => host.replace(/[^\w.:?-]/g, "_");

/** @internal */
export class Roles {
  static readonly #all: WeakMap<Instance, Roles> = new WeakMap();
  upstream: Upstream | undefined;
  readonly downstream: Set<Downstream> = new Set();
  /** The name of the history that the store's replicas follow, while it keeps a log for them. */
  history: string | undefined;
  readonly #instance: Instance;

  static of(instance: Instance): Roles {
    const roles = Roles.#all.get(instance) ?? new Roles(instance);
    Roles.#all.set(instance, roles);
    return roles;
  }

  private constructor(instance: Instance) {
    this.#instance = instance;
  }

  report(): void {
    if (!this.#instance.isOpen) return;
    const replicas = [...this.downstream];
    const [own, role] = this.upstream ? asReplica(this.upstream) : asPrimary(replicas);
    const lines = [
      ...own,
      `connected_slaves:${replicas.length}`,
      ...replicas.map(
        ({ address, isLoading, acknowledged, silentMs }, at) =>
          `slave${at}:ip=${plain(address.host)},port=${address.port},state=${isLoading ? "send_bulk" : "online"},` +
          `offset=${acknowledged},lag=${Math.floor(silentMs / 1000)}`,
      ),
      ...(this.history ? [`master_replid:${this.history}`, "master_repl_offset:%"] : []),
    ];
    this.#instance.call((core) => core.report(`${lines.join("\n")}\n`, role));
  }
}

function asPrimary(replicas: Downstream[]): [string[], string] {
  const rows = replicas.map(
    ({ address, acknowledged }) => ` *3 '${plain(address.host)} '${address.port} '${acknowledged}`,
  );
  return [["role:master"], `*3 'master :% *${rows.length}${rows.join("")}`];
}

function asReplica(upstream: Upstream): [string[], string] {
  const { address, state, position } = upstream;
  const lag = upstream.lag();
  const stage = state === "following" ? "connected" : state === "loading" ? "sync" : "connect";
  const lines = [
    "role:slave",
    `master_host:${plain(address.host)}`,
    `master_port:${address.port}`,
    `master_link_status:${state === "following" ? "up" : "down"}`,
    `master_last_io_seconds_ago:${Number.isFinite(lag) ? Math.floor(lag / 1000) : -1}`,
    `master_sync_in_progress:${Number(state === "loading")}`,
    `slave_repl_offset:${position}`,
    `slave_lag_ms:${Number.isFinite(lag) ? lag : -1}`,
    "slave_read_only:1",
  ];
  return [lines, `*5 'slave '${plain(address.host)} :${address.port} '${stage} :${position}`];
}
