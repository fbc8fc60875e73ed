// node-redis, with `createCluster`.
import { invalid } from "../../../runtime/error.ts";
import { buffered, type Client, type Connection, type Word, type Words } from "./client.ts";

type Listen = (
  topics: string[],
  listener: (message: Uint8Array, channel: Uint8Array) => void,
  asBuffers: true,
) => Promise<void>;

interface Multi {
  addCommand(args: Word[]): unknown;
  exec(): Promise<unknown[]>;
}

export interface NodeClient extends Record<"subscribe" | "pSubscribe" | "sSubscribe", Listen> {
  readonly options?: { keyPrefix?: unknown; socket?: object };
  readonly isOpen: boolean;
  withTypeMapping(mapping: object): this;
  sendCommand(args: Word[]): Promise<unknown>;
  multi(): Multi;
  duplicate(options: object): NodeClient;
  connect(): Promise<unknown>;
  destroy(): void;
  on(event: string, listener: () => void): void;
}

export interface NodeCluster {
  readonly _options?: { keyPrefix?: unknown };
  readonly masters: { address: string }[];
  withTypeMapping(mapping: object): this;
  sendCommand(key: Word | undefined, isReadonly: boolean, args: Word[]): Promise<unknown>;
  nodeClient(node: object): NodeClient | Promise<NodeClient>;
  getNodeClientForKey(key: Word): Promise<NodeClient>;
}

const METHODS = { subscribe: "subscribe", psubscribe: "pSubscribe", ssubscribe: "sSubscribe" } as const;

/** By the byte that starts each type in RESP: strings as bytes, doubles as Redis spells them, maps as lists. */
function typeMapping(): object {
  const types = { $: Buffer, "=": Buffer, ",": String, "%": Array, "~": Array };
  return Object.fromEntries(Object.entries(types).map(([mark, type]) => [mark.charCodeAt(0), type]));
}

class Server implements Client {
  protected readonly client: NodeClient;

  constructor(client: NodeClient) {
    this.client = client.withTypeMapping(typeMapping());
  }

  send(words: Words): Promise<unknown> {
    return this.client.sendCommand(words.map(buffered));
  }

  async transact(commands: readonly Words[]): Promise<unknown[] | null> {
    const multi = this.client.multi();
    for (const words of commands) multi.addCommand(words.map(buffered));
    try {
      return await multi.exec();
    } catch (error) {
      const { replies, constructor: kind } = error as Error & { replies?: unknown[] };
      if (replies) return replies;
      if (kind.name === "WatchError") return null;
      throw error;
    }
  }

  async connect(): Promise<Connection> {
    const socket = { ...this.client.options?.socket, reconnectStrategy: false, socketTimeout: undefined };
    const client = this.client.duplicate({ socket, commandOptions: {}, clientSideCache: undefined });
    // Its calls fail with the same errors.
    client.on("error", () => {});
    await client.connect();
    return new Dedicated(client, this);
  }
}

class Dedicated extends Server implements Connection {
  readonly parent: Client;
  readonly #events: NodeClient;

  constructor(client: NodeClient, parent: Client) {
    super(client);
    this.#events = client;
    this.parent = parent;
  }

  onLost(lost: () => void): void {
    this.#events.on("error", lost);
  }

  subscribe(...[command, topics, hear]: Parameters<Connection["subscribe"]>): Promise<unknown> {
    return this.client[METHODS[command]]([...topics], (message, channel) => hear(channel, message), true);
  }

  close(): void {
    if (this.client.isOpen) this.client.destroy();
  }
}

function isRedirect(error: unknown): boolean {
  return /^(MOVED|ASK) /.test((error as Error)?.message);
}

class Cluster implements Client {
  readonly #servers = new WeakMap<NodeClient, Server>();
  readonly #cluster: NodeCluster;

  constructor(cluster: NodeCluster) {
    this.#cluster = cluster.withTypeMapping(typeMapping());
  }

  /** Straight to the node, since the cluster's own `sendCommand` lets some commands pass others. */
  async send(words: Words, key: Word = ""): Promise<unknown> {
    try {
      return await (await this.#serverOf(key)).send(words);
    } catch (error) {
      if (!isRedirect(error)) throw error;
      return this.#cluster.sendCommand(buffered(key), false, words.map(buffered));
    }
  }

  async transact(commands: readonly Words[], key: Word = ""): Promise<unknown[] | null> {
    try {
      return await (await this.#serverOf(key)).transact(commands);
    } catch (error) {
      if (!isRedirect(error)) throw error;
      // This makes it learn the new owner.
      await this.send(["EXISTS", key], key);
      return (await this.#serverOf(key)).transact(commands);
    }
  }

  async connect(key: Word = ""): Promise<Connection> {
    return (await this.#serverOf(key)).connect();
  }

  home(): Promise<Client> {
    return this.#serverOf("");
  }

  async #serverOf(key: Word): Promise<Server> {
    const node = await this.ownerOf(key);
    if (!this.#servers.has(node)) this.#servers.set(node, new Server(node));
    return this.#servers.get(node) as Server;
  }

  ownerOf(key: Word): Promise<NodeClient> {
    return this.#cluster.getNodeClientForKey(buffered(key));
  }

  primaries(): Promise<Client[]> {
    const nodes = [...this.#cluster.masters].sort((a, b) => (a.address < b.address ? -1 : 1));
    return Promise.all(nodes.map(async (node) => new Server(await this.#cluster.nodeClient(node))));
  }
}

export function nodeRedis(client: NodeClient | NodeCluster): Client {
  const isCluster = "masters" in client;
  if ((isCluster ? client._options : client.options)?.keyPrefix) {
    throw invalid("fromRedis needs a node-redis client without keyPrefix, which it leaves off raw commands");
  }
  return isCluster ? new Cluster(client) : new Server(client);
}
