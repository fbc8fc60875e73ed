// Calls that are made together go out together, in order.
//
// A batch is open only for a few microtasks, and the runtime drains those before it turns to another request.
// So a batch holds the calls of one request, and no request ever waits for another's.
import { BrinkError } from "../../runtime/error.ts";
import { sleep } from "../../runtime/timers.ts";
import { fromParcel, MAX_REPLY, MAX_REQUEST, type Parcel, toParcel } from "./protocol.ts";
import { newId, type Remote } from "./remote.ts";

/** Lets calls behind a few `await`s of settled promises join in. */
const OPEN_MICROTASKS = 4;
/** Closing waits no longer for calls, which may be those of a cancelled request. */
const DRAIN_MS = 10_000;

interface Rpc {
  requests: Uint8Array[];
  bytes: number;
  replies: Promise<Uint8Array[]>;
}

interface Batch {
  start(): void;
  /** Settles when all steps so far have. */
  last: Promise<unknown>;
  /** The last step, if more requests may join it. */
  rpc?: Rpc;
}

export class Batches {
  readonly #remote: Remote;
  #open: Batch | undefined;
  #unfinished = 0;

  constructor(remote: Remote) {
    this.#remote = remote;
  }

  async send(request: Uint8Array): Promise<Uint8Array> {
    const batch = this.#join();
    let { rpc } = batch;
    if (rpc === undefined || rpc.bytes + request.length > MAX_REQUEST) {
      const requests: Uint8Array[] = [];
      rpc = { requests, bytes: 0, replies: this.step(() => this.#run(requests)) };
      batch.rpc = rpc;
    }
    rpc.bytes += request.length;
    const at = rpc.requests.push(request) - 1;
    const reply = (await rpc.replies)[at] as Uint8Array;
    if (reply.length > 0) return reply;
    throw new BrinkError(
      "TOOLARGE",
      `the call ran, but the replies to calls made together may hold at most ${MAX_REPLY} bytes on this store`,
    );
  }

  /** Runs `action` after the calls made together with it so far, and before those that follow. */
  step<T>(action: () => Promise<T>): Promise<T> {
    const batch = this.#join();
    const result = batch.last.then(action);
    const finish = (): void => void this.#unfinished--;
    this.#unfinished++;
    batch.last = result.then(finish, finish);
    batch.rpc = undefined;
    return result;
  }

  async drain(): Promise<void> {
    for (const until = Date.now() + DRAIN_MS; this.#unfinished > 0 && Date.now() < until; ) await sleep(2);
  }

  #join(): Batch {
    if (this.#open === undefined) {
      const batch = {} as Batch;
      batch.last = new Promise<void>((start) => Object.assign(batch, { start }));
      this.#open = batch;
    }
    // By every caller, in case the one that opened the batch was stopped before it could.
    void this.#seal(this.#open);
    return this.#open;
  }

  async #seal(batch: Batch): Promise<void> {
    for (let turn = 0; turn < OPEN_MICROTASKS; turn++) await undefined;
    if (this.#open === batch) this.#open = undefined;
    batch.start();
  }

  async #run(requests: readonly Uint8Array[]): Promise<Uint8Array[]> {
    const [id, parcel] = [newId(), toParcel(requests)];
    return fromParcel(
      await this.#remote.enter<Parcel>((stub, since, pass) => stub.run(id, parcel, since, pass)),
    );
  }
}
