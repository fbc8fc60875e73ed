// Sessions in groups, by the first digit of their handle. Each group has a hash tag and an index of its own for each
// user, as a shard has, so a step stays in one slot while a cluster's nodes share the sessions.
import type { Placement } from "../../client/store.ts";
import { HANDLE_LENGTH } from "../../generated/commands.ts";
import { frameOf } from "../../runtime/bytes.ts";
import type { Slots } from "../shards/slots.ts";
import { spreadOf } from "../shards/spread.ts";
import { type Command, commandsOf, type Sender } from "../shards/wire.ts";
import { bytesOf, idOf } from "../swap/ids.ts";
import { errorTokens } from "./replies.ts";

const GROUPS = "0123456789abcdef";
const PREFIX = /^session:([^:{}]+):/;

type Run = (request: Uint8Array, first: Uint8Array) => Promise<Uint8Array>;

/** It makes a rotated session keep its group, and leaves every other pattern whole. */
export function sessionPlacement(digest: (secret: Uint8Array) => Uint8Array): Placement {
  return { shards: 1, shardOf: (_, secret) => (secret ? (digest(secret)[0] as number) : 0) };
}

/** A key or a prefix, in `group` or else in its handle's. */
function inGroup(key: Uint8Array, group?: string): Uint8Array {
  const id = idOf(key);
  return bytesOf(id.replace(PREFIX, `session:{$1:${group ?? id.at(-HANDLE_LENGTH)}}:`));
}

function runIn({ name, words }: Command, run: Run, group?: string): Promise<Uint8Array> {
  const keys = name === "session.rotate" ? 2 : 1;
  const placed = words.map((word, at) => (at >= 1 && at <= keys ? inGroup(word, group) : word));
  return run(frameOf(placed), placed[1] ?? new Uint8Array());
}

export function runOnSessions(request: Uint8Array, run: Run): Promise<Uint8Array> {
  const command = commandsOf(request)[0] as Command;
  const spread = PREFIX.test(idOf(command.words[1] ?? new Uint8Array())) ? spreadOf(command.name) : undefined;
  if (!spread) return runIn(command, run);
  const groups = [...GROUPS].map(
    (group): Sender => ({ send: (part) => runIn(commandsOf(part)[0] as Command, run, group) }),
  );
  // Those on a user's sessions go to all, and need no slots.
  return spread(command, groups, undefined as unknown as Slots).catch(errorTokens);
}
