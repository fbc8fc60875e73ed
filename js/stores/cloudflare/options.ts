// The options of an object, and an engine that has them.
import { OPEN_OPTIONS, type OpenOptions, startEngine } from "../../client/db.ts";
import { CONFIG_SET } from "../../generated/commands.ts";
import { invalid } from "../../runtime/error.ts";
import type { Instance } from "../../runtime/instance.ts";
import { known, size, text } from "../../runtime/options.ts";
import type { Platform } from "../../runtime/platform.ts";
import { BUDGET } from "./budget.ts";

export interface ObjectOptions extends OpenOptions {
  /** The letters of `notify-keyspace-events`. What `CONFIG SET` changes does not outlast hibernation. */
  keyspaceEvents?: string;
}

/** @internal */
export interface Engines {
  maxMemory: number;
  start(): Instance;
}

function announce(instance: Instance, letters: string): void {
  const client = instance.call((core) => core.connect());
  const length = instance.begin().command(CONFIG_SET).text("notify-keyspace-events").text(letters).end();
  instance.execute(client, 0, length);
  if (instance.reader.value() !== "OK")
    throw invalid(`keyspaceEvents takes the letters of notify-keyspace-events, not "${letters}"`);
  instance.call((core) => core.disconnect(client));
}

/** @internal */
export function enginesFor(platform: Platform, options: ObjectOptions): Engines {
  const { keyspaceEvents, ...rest } = known("BrinkObject", options, [...OPEN_OPTIONS, "keyspaceEvents"]);
  const maxMemory = size("maxMemory", rest.maxMemory ?? platform.maxMemory);
  // More could be written, and then never be loaded again.
  if (maxMemory > BUDGET) throw invalid(`maxMemory may be at most ${BUDGET / 2 ** 20}mb in a Durable Object`);
  return {
    maxMemory,
    start() {
      const instance = startEngine(platform, rest);
      if (keyspaceEvents !== undefined) announce(instance, text("keyspaceEvents", keyspaceEvents));
      return instance;
    },
  };
}
