// A store on a TCP port, for Redis clients.
import { Buffer } from "node:buffer";
import { lookup } from "node:dns/promises";
import { createServer, type Socket } from "node:net";
import type { Store } from "../client/store.ts";
import { feedOver } from "../replica/feed.ts";
import { BrinkError, invalid } from "../runtime/error.ts";
import { known, text, wholeNumber } from "../runtime/options.ts";
import { engineOf } from "../stores/local.ts";
import { RespConnection, type Transport } from "./connection.ts";
import { isLoopback, LINGER_MS, listen, withPort } from "./listen.ts";
import { carrierOver } from "./replica-socket.ts";

export interface ServeOptions {
  /** Default 6379. Zero picks a free one. */
  port?: number;
  /** Default `"127.0.0.1"`. Any address but loopback needs a password. */
  host?: string;
  password?: string | undefined;
  /** Default 10,000. */
  maxClients?: number;
}

export interface Server extends AsyncDisposable {
  readonly host: string;
  readonly port: number;
  /** `redis://host:port`, without the password. */
  readonly url: string;
  /** Stops listening, and closes each client once its replies are sent. The store stays open. */
  close(): Promise<void>;
}

/** How long a client may hold a connection without giving the password. */
const AUTHENTICATE_MS = 30_000;
const KEEP_ALIVE_MS = 300_000;

function transportOf(socket: Socket): Transport {
  return {
    write: (bytes) => void (socket.writable && socket.write(Buffer.from(bytes))),
    backlog: () => socket.writableLength,
    setReading: (reading) => void (reading ? socket.resume() : socket.pause()),
    close(flush) {
      if (!flush) return void socket.destroy();
      // Input that is left unread would reset the connection, and take the last replies with it.
      socket.end().resume();
      // It is an idle time, so a client that is still reading is not cut off.
      socket.setTimeout(LINGER_MS, () => socket.destroy());
    },
  };
}

function feed(store: Store, socket: Socket): void {
  const address = { host: socket.remoteAddress ?? "?", port: socket.remotePort ?? 0 };
  try {
    void feedOver(store, carrierOver(socket.removeAllListeners("data")), {}, address);
  } catch {
    // The store has closed.
    socket.destroy();
  }
}

/** Serves `store` over TCP in RESP2 and RESP3. */
export async function serve(store: Store, options: ServeOptions = {}): Promise<Server> {
  engineOf("serve", store);
  const {
    port = 6379,
    host = "127.0.0.1",
    password,
    maxClients = 10_000,
  } = known("serve", options, ["port", "host", "password", "maxClients"]);
  wholeNumber("port", port, 0, 65_535);
  wholeNumber("maxClients", maxClients, 1);
  if (password !== undefined) text("password", password);
  // The address is checked, not the name, which could stand for anything.
  const { address } = await lookup(text("host", host).trim()).catch((cause) => {
    throw new BrinkError("INVALID", `host ${JSON.stringify(host)} has no address`, { cause });
  });
  if (password === undefined && !isLoopback(address)) {
    throw invalid(`host ${host} can be reached from other machines, so it needs a password`);
  }

  const clients = new Map<Socket, RespConnection>();
  const server = createServer({ allowHalfOpen: true, noDelay: true }, (socket) => {
    socket.on("error", () => socket.destroy());
    let deadline: ReturnType<typeof setTimeout> | undefined;
    const handOver = (): void => {
      clearTimeout(deadline);
      feed(store, socket);
    };
    const transport = { ...transportOf(socket), handOver };
    try {
      if (clients.size >= maxClients) throw new Error("max number of clients reached");
      const connection = new RespConnection(store, transport, {
        address: withPort(socket.remoteAddress, socket.remotePort),
        localAddress: withPort(socket.localAddress, socket.localPort),
        password,
      });
      if (password)
        deadline = setTimeout(() => connection.authenticated || socket.destroy(), AUTHENTICATE_MS);
      clients.set(socket, connection);
      socket.setKeepAlive(true, KEEP_ALIVE_MS);
      socket.on("data", (bytes: Buffer) => connection.receive(bytes));
      socket.on("drain", () => connection.drained());
      socket.on("end", () => connection.end());
      socket.on("close", () => {
        clearTimeout(deadline);
        clients.delete(socket);
        connection.disconnect();
      });
    } catch (error) {
      socket.write(`-ERR ${(error as Error).message}\r\n`);
      transport.close(true);
    }
  });
  const bound = await listen(server, port, address);
  let closed: Promise<void> | undefined;
  const close = (): Promise<void> =>
    (closed ??= new Promise((resolve) => {
      const cutOff = setTimeout(() => {
        for (const socket of clients.keys()) socket.destroy();
      }, LINGER_MS);
      server.close(() => resolve(clearTimeout(cutOff)));
      for (const connection of clients.values()) connection.fail();
    }));
  return {
    host: address,
    port: bound,
    url: `redis://${withPort(address, bound)}`,
    close,
    [Symbol.asyncDispose]: close,
  };
}
