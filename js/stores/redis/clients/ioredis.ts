// ioredis 5 and 6, with Cluster.
import { invalid } from "../../../runtime/error.ts";
import {
  buffered,
  type Client,
  type Connection,
  type SubscribeCommand,
  type Word,
  type Words,
} from "./client.ts";

type Results = [error: Error | null, reply?: unknown][];

interface Batch {
  callBuffer(name: string, args: Word[]): Batch;
  exec(): Promise<Results>;
  execBuffer(): Promise<Results | null>;
}

interface Settings {
  host?: string;
  port?: number;
  keyPrefix?: string;
  stringNumbers?: boolean;
  replyMapping?: string;
  enableAutoPipelining?: boolean;
  redisOptions?: Settings;
}

export interface Io extends Record<SubscribeCommand, (...topics: string[]) => Promise<unknown>> {
  readonly isCluster: boolean;
  readonly options: Settings;
  readonly slots: string[][];
  callBuffer(name: string, args: Word[]): Promise<unknown>;
  pipeline(): Batch;
  multi(): Batch;
  nodes(role: "master"): Io[];
  duplicate(options: object): Io;
  connect(): Promise<void>;
  disconnect(): void;
  on(event: string, listener: (...args: Uint8Array[]) => void): void;
}

/** With `stringNumbers`, integers are the only strings in a reply of buffers. */
function withIntegers(reply: unknown): unknown {
  return Array.isArray(reply) ? reply.map(withIntegers) : typeof reply === "string" ? BigInt(reply) : reply;
}

function addressOf({ options }: Io): string {
  return `${options.host}:${options.port}`;
}

class Server implements Client {
  protected readonly io: Io;
  readonly #hasStringNumbers: boolean | undefined;

  constructor(io: Io) {
    this.io = io;
    this.#hasStringNumbers = (io.options.redisOptions ?? io.options).stringNumbers;
  }

  send(words: Words): Promise<unknown> {
    const args = words.slice(1).map(buffered);
    // Automatic pipelining would hold it back, and a later transaction would pass it.
    const reply = this.io.options.enableAutoPipelining
      ? this.io
          .pipeline()
          .callBuffer(words[0], args)
          .exec()
          .then(([first]) => (first?.[0] ? Promise.reject(first[0]) : first?.[1]))
      : this.io.callBuffer(words[0], args);
    return this.#hasStringNumbers ? reply.then(withIntegers) : reply;
  }

  async transact(commands: readonly Words[]): Promise<unknown[] | null> {
    const batch = this.io.multi();
    for (const [name, ...args] of commands) batch.callBuffer(name, args.map(buffered));
    const replies = (await batch.execBuffer())?.map(([error, reply]) => error ?? reply) ?? null;
    return this.#hasStringNumbers ? (withIntegers(replies) as unknown[] | null) : replies;
  }

  async connect(_key: Word | undefined): Promise<Connection> {
    return dedicated(this.io, this.io.options.keyPrefix);
  }
}

class Dedicated extends Server implements Connection {
  readonly parent: Client;

  constructor(io: Io, parent: Io) {
    super(io);
    this.parent = new Server(parent);
  }

  onLost(lost: () => void): void {
    this.io.on("end", lost);
  }

  subscribe(...[command, topics, hear]: Parameters<Connection["subscribe"]>): Promise<unknown> {
    // A pattern's messages come with the pattern first.
    this.io.on(command.replace("subscribe", "messageBuffer"), (...parts) =>
      hear(...(parts.slice(-2) as [Uint8Array, Uint8Array])),
    );
    return this.io[command](...topics);
  }

  close(): void {
    this.io.disconnect();
  }
}

async function dedicated(parent: Io, keyPrefix: string | undefined): Promise<Connection> {
  const io = parent.duplicate({
    keyPrefix,
    lazyConnect: true,
    retryStrategy: null,
    reconnectOnError: null,
    commandTimeout: undefined,
    socketTimeout: undefined,
    enableAutoPipelining: false,
  });
  // Its calls fail with the same errors.
  io.on("error", () => {});
  await io.connect();
  return new Dedicated(io, parent);
}

class Cluster extends Server {
  override async connect(key: Word | undefined): Promise<Connection> {
    return dedicated(this.#node(await this.ownerOf(key ?? "")), this.io.options.keyPrefix);
  }

  async home(): Promise<Client> {
    if (this.io.slots.length === 0) await this.send(["PING"]);
    return new Server(this.#node(this.io.slots[0]?.[0]));
  }

  #node(address: string | undefined): Io {
    const node = this.io.nodes("master").find((node) => addressOf(node) === address);
    if (!node) throw new Error("no node serves the key's slot");
    return node;
  }

  async ownerOf(key: Word): Promise<string | undefined> {
    const prefixed = Buffer.concat([Buffer.from(this.io.options.keyPrefix ?? ""), Buffer.from(key)]);
    const slot = await this.send(["CLUSTER", "KEYSLOT", key.length > 0 ? prefixed : ""]);
    return this.io.slots[Number(slot)]?.[0];
  }

  async primaries(): Promise<Client[]> {
    // The nodes are known only once it has connected.
    await this.send(["PING"]);
    const nodes = this.io.nodes("master").sort((a, b) => (addressOf(a) < addressOf(b) ? -1 : 1));
    return nodes.map((node) => new Server(node));
  }
}

export function ioredis(io: Io): Client {
  if ((io.options.redisOptions ?? io.options).replyMapping === "resp3") {
    throw invalid('fromRedis needs an ioredis client without replyMapping: "resp3"');
  }
  return io.isCluster ? new Cluster(io) : new Server(io);
}
