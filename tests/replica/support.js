// Links that a test can break or hold up.
import { open } from "brinkdb";
import { feedReplica } from "brinkdb/replica";
import { contents } from "../stores/simulator/contents.js";

export const turn = () => new Promise((resolve) => setImmediate(resolve));

export async function until(holds) {
  while (!(await holds())) await new Promise((resolve) => setTimeout(resolve, 5));
}

/** Connects replicas to `primary`, which may be changed. `cut(bytes)` says where to split each write. */
export class Network {
  /** The bytes that have reached the replica, and the links that were made. */
  delivered = 0;
  links = 0;
  isDown = false;
  #held;
  #open = new Set();

  constructor(primary, { options, cut = () => 0 } = {}) {
    Object.assign(this, { primary, options, cut });
  }

  connect = () => {
    if (this.isDown) throw new Error("the network is down");
    this.links++;
    const [down, up] = [this.#pipe(true), this.#pipe(false)];
    this.ended = feedReplica(this.primary, { readable: up.readable, writable: down.writable }, this.options);
    return { readable: down.readable, writable: up.writable };
  };

  /** Keeps back what the primary sends, until `release`. */
  hold() {
    this.#held ??= [];
  }

  get heldBytes() {
    return this.#held.reduce((sum, [, bytes]) => sum + bytes.length, 0);
  }

  release() {
    const held = this.#held ?? [];
    this.#held = undefined;
    for (const [controller, bytes] of held) this.#deliver(controller, bytes);
  }

  /** What is held is lost, but for some of its start. */
  break(kept = 0) {
    for (const [controller, bytes] of this.#held ?? []) {
      if (kept > 0) this.#deliver(controller, bytes.subarray(0, kept));
      kept -= bytes.length;
    }
    this.#held = undefined;
    for (const controller of this.#open) this.#close(controller);
  }

  #close(controller) {
    if (this.#open.delete(controller)) controller.close();
  }

  #deliver(controller, bytes) {
    if (!this.#open.has(controller)) return;
    this.delivered += bytes.length;
    const at = this.cut(bytes.length);
    controller.enqueue(bytes.subarray(0, at));
    controller.enqueue(bytes.subarray(at));
  }

  #pipe(toReplica) {
    let controller;
    const readable = new ReadableStream({
      start: (given) => {
        controller = given;
        this.#open.add(given);
      },
      cancel: () => void this.#open.delete(controller),
    });
    const writable = new WritableStream({
      write: (bytes) => {
        if (!toReplica) this.#open.has(controller) && controller.enqueue(bytes);
        else if (this.#held) this.#held.push([controller, bytes]);
        else this.#deliver(controller, bytes);
      },
      close: () => this.#close(controller),
    });
    return { readable, writable };
  }
}

/** Of any store, at the time that `clock` gives. */
export async function contentsOf(store, clock) {
  const copy = open({ clock });
  await copy.restore(store.snapshot());
  const found = contents(copy);
  copy.close();
  return found;
}
