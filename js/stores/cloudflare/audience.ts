// The object's end of subscriptions. Each is a WebSocket that carries its own request, so it outlives the
// object's memory: a new engine is told of them all before it runs a command.
import type { BrinkError } from "../../runtime/error.ts";
import type { Host } from "../host.ts";
import type { Pass } from "../shards/layout.ts";
import { type Socket, SUBSCRIBED } from "./protocol.ts";
import type { Resident } from "./resident.ts";

/** A hibernating socket carries 2 KB. One with a longer request keeps the object awake instead. */
const MAX_CARRIED = 2000;

declare const WebSocketPair: new () => { 0: Socket; 1: Socket };

export interface Sockets {
  acceptWebSocket(socket: Socket, tags: string[]): void;
  getWebSockets(tag: string): Socket[];
}

interface Member {
  request: Uint8Array;
  stop?: Promise<(() => void) | undefined>;
}

export class Audience {
  readonly #sockets: Sockets;
  readonly #members = new Map<Socket, Member>();
  readonly #admit: (pass: Pass) => void;

  /** `admit` throws if the object takes no subscription with that pass. */
  constructor(sockets: Sockets, admit: (pass: Pass) => void) {
    this.#admit = admit;
    this.#sockets = sockets;
    for (const socket of sockets.getWebSockets("brink")) {
      const request = socket.deserializeAttachment();
      if (request instanceof Uint8Array) this.#members.set(socket, { request });
    }
  }

  /** The socket's one message will be a request of `size` bytes. */
  accept(size: number, pass: Pass, resident: Resident): Response {
    const { 0: theirs, 1: ours } = new WebSocketPair();
    if (size <= MAX_CARRIED) {
      this.#sockets.acceptWebSocket(ours, ["brink"]);
      ours.serializeAttachment(pass);
    } else {
      ours.binaryType = "arraybuffer";
      ours.accept();
      ours.addEventListener("message", ({ data }) => this.join(ours, data, resident, pass));
      for (const event of ["close", "error"]) ours.addEventListener(event, () => this.leave(ours));
    }
    return new Response(null, { status: 101, webSocket: theirs } as ResponseInit);
  }

  async join(
    socket: Socket,
    message: ArrayBuffer,
    resident: Resident,
    pass = socket.deserializeAttachment() as Pass,
  ): Promise<void> {
    const member: Member = { request: new Uint8Array(message) };
    try {
      await resident.use(message.byteLength, async (host) => {
        this.#admit(pass);
        this.#members.set(socket, member);
        if (message.byteLength <= MAX_CARRIED) socket.serializeAttachment(member.request);
        this.#subscribe(host, socket, member);
        if (await member.stop) this.#send(socket, SUBSCRIBED);
      });
    } catch (error) {
      this.#refuse(socket, error);
    }
  }

  async leave(socket: Socket): Promise<void> {
    const member = this.#members.get(socket);
    this.#members.delete(socket);
    (await member?.stop)?.();
    try {
      socket.close(1000);
    } catch {
      // It is closed already.
    }
  }

  dismiss(error: BrinkError): void {
    for (const socket of [...this.#members.keys()]) this.#refuse(socket, error);
  }

  resume(host: Host): void {
    for (const [socket, member] of this.#members) this.#subscribe(host, socket, member);
  }

  #subscribe(host: Host, socket: Socket, member: Member): void {
    const fail = (error: unknown): undefined => {
      // An engine that is unloaded or has crashed is followed by another.
      if (host.instance.isOpen) this.#refuse(socket, error);
    };
    const hear = (replies: Uint8Array): void => this.#send(socket, replies);
    member.stop = host.subscribe(member.request, { hear, fail }).catch(fail);
  }

  #refuse(socket: Socket, error: unknown): void {
    const { code = "ERR", message } = error as BrinkError;
    this.#send(socket, JSON.stringify({ code, message }));
    void this.leave(socket);
  }

  #send(socket: Socket, message: Uint8Array | string): void {
    try {
      socket.send(message as Uint8Array<ArrayBuffer> | string);
    } catch {
      void this.leave(socket);
    }
  }
}
