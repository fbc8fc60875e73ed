// Replies that are stored with a call's writes, so that the call can be sent again and not run twice.
import { ONCE_GET, ONCE_SET } from "../generated/commands.ts";
import { pack, unpack } from "../runtime/bytes.ts";
import type { Instance } from "../runtime/instance.ts";

export interface Once {
  id: string;
  /** Tells apart calls that use one `id` after each other, so that only the last one's replies take up room. */
  turn?: number;
  keepMs: number;
  /** If it refuses the replies' size, a repeat still runs nothing, and gets no replies. */
  mayKeep?(bytes: number): boolean;
}

export class KeptReplies {
  readonly #instance: Instance;
  readonly #client: number;

  constructor(instance: Instance, client: number) {
    this.#instance = instance;
    this.#client = client;
  }

  /** Nothing, unless this call has run and written. */
  recall({ id, turn = 0 }: Once): Uint8Array[] | undefined {
    const kept = this.#run(this.#instance.begin().command(ONCE_GET).text(id).end());
    if (kept === null) return undefined;
    const [mark, ...replies] = unpack(kept as Uint8Array);
    return new TextDecoder().decode(mark) === `${turn}` ? replies : undefined;
  }

  keep({ id, turn = 0, keepMs, mayKeep }: Once, replies: readonly Uint8Array[]): void {
    const fits = mayKeep?.(replies.reduce((sum, reply) => sum + reply.length, 0)) ?? true;
    const writer = this.#instance.begin().command(ONCE_SET).text(id).number(keepMs);
    writer.argument(pack([new TextEncoder().encode(`${turn}`), ...(fits ? replies : [])]));
    this.#run(writer.end());
  }

  #run(size: number): unknown {
    this.#instance.execute(this.#client, 0, size);
    return this.#instance.reader.check().value(true);
  }
}
