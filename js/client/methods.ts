// The typed methods at run time: how each turns its arguments into a command, and its reply into a result.
import {
  BLOCKING,
  BY_NAME,
  DUMP,
  HGETALL,
  HMSET,
  HSET,
  METHOD_NAMES,
  MSET,
  MSETNX,
  PARENT_NAMES,
} from "../generated/commands.ts";
import { abortSignal, known } from "../runtime/options.ts";
import type { Writer } from "../runtime/writer.ts";

export interface Method {
  readonly name: string;
  readonly number: number;
  /** Whether an object or a `Map` may stand for names and values. */
  readonly takesFields: boolean;
  /** Whether it may wait for a key to change. */
  readonly blocking: boolean;
  /** Whether its reply is bytes that text would spoil. */
  readonly binary: boolean;
  /** Turns the reply into ioredis's result, where those differ. */
  readonly convert: ((reply: unknown) => unknown) | undefined;
}

/** `call`, whose first argument is the command's name. */
export const CALL: Method = {
  name: "call",
  number: BY_NAME,
  takesFields: false,
  blocking: false,
  binary: false,
  convert: undefined,
};

function toObject(reply: unknown): unknown {
  if (!Array.isArray(reply)) return reply;
  const object: Record<string, unknown> = {};
  for (let at = 0; at < reply.length; at += 2) {
    const value = reply[at + 1];
    // Assigning to this name would not make a field.
    if (reply[at] !== "__proto__") object[reply[at]] = value;
    else
      Object.defineProperty(object, "__proto__", {
        value,
        enumerable: true,
        writable: true,
        configurable: true,
      });
  }
  return object;
}

/** Gives `prototype` the function that `implement` makes for each command that it has no method for. */
export function defineMethods(prototype: object, implement: (method: Method) => unknown): void {
  const parents = PARENT_NAMES.split(",").map((name) => [BY_NAME, name] as const);
  for (const [number, name] of [...METHOD_NAMES.split(",").entries(), ...parents]) {
    if (name === "" || name in prototype) continue;
    const takesFields = [HSET, HMSET, MSET, MSETNX].includes(number);
    const value = implement({
      name,
      number,
      takesFields,
      blocking: BLOCKING.includes(number),
      binary: number === DUMP,
      convert: number === HGETALL ? toObject : undefined,
    });
    Object.defineProperty(prototype, name, { value, writable: true, configurable: true });
  }
}

/** Fields as a flat list, if they are the last argument. It may run a user's getters, so it comes first. */
export function withFields(args: unknown[]): unknown[] {
  const last = args.at(-1);
  if (args.length > 2 || typeof last !== "object" || last === null) return args;
  const isPlain = [Object.prototype, null].includes(Object.getPrototypeOf(last));
  if (!isPlain && !(last instanceof Map)) return args;
  const flat = args.slice(0, -1);
  for (const [name, value] of last instanceof Map ? last : Object.entries(last)) flat.push(name, value);
  return flat;
}

/** Splits off a last `{ signal }`. */
export function withoutSignal(args: unknown[]): [args: unknown[], signal: AbortSignal | undefined] {
  const last = args.at(-1);
  if (typeof last !== "object" || last === null || Object.getPrototypeOf(last) !== Object.prototype)
    return [args, undefined];
  const { signal } = known("a blocking command", last as { signal?: AbortSignal }, ["signal"]);
  return [args.slice(0, -1), abortSignal(signal)];
}

/** False for XREAD or XREADGROUP without BLOCK, which are blocking commands only with it. */
export function mayWait(method: Method, args: unknown[]): boolean {
  if (method.name !== "xread" && method.name !== "xreadgroup") return true;
  const words = args.flat().map((arg) => (typeof arg === "string" ? arg.toUpperCase() : ""));
  const options = words.slice(words[0] === "GROUP" ? 3 : 0);
  return options.slice(0, options.indexOf("STREAMS")).includes("BLOCK");
}

export function writeCommand(writer: Writer, method: Method, args: unknown[]): void {
  writer.command(method.number);
  if (method.number === BY_NAME && method !== CALL) writer.text(method.name);
  for (let at = 0; at < args.length; at++) writer.argument(args[at]);
}
