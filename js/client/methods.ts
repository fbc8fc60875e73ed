// The typed methods at run time: how each turns its arguments into a command, and its reply into a result.
import { BY_NAME, HGETALL, HMSET, HSET, METHOD_NAMES, MSET, MSETNX } from "../generated/commands.ts";
import type { Writer } from "../runtime/writer.ts";

export interface Method {
  readonly number: number;
  /** Whether an object or a `Map` may stand for names and values. */
  readonly takesFields: boolean;
  /** Turns the reply into ioredis's result, where those differ. */
  readonly convert: ((reply: unknown) => unknown) | undefined;
}

/** `call`, whose first argument is the command's name. */
export const CALL: Method = { number: BY_NAME, takesFields: false, convert: undefined };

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

/** Gives `prototype` the function that `implement` makes for each command. */
export function defineMethods(prototype: object, implement: (method: Method) => unknown): void {
  for (const [number, name] of METHOD_NAMES.split(",").entries()) {
    if (name === "") continue;
    const takesFields = [HSET, HMSET, MSET, MSETNX].includes(number);
    const value = implement({ number, takesFields, convert: number === HGETALL ? toObject : undefined });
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

export function writeCommand(writer: Writer, method: Method, args: unknown[]): void {
  writer.command(method.number);
  for (let at = 0; at < args.length; at++) writer.argument(args[at]);
}
