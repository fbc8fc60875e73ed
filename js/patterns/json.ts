// Pattern values as JSON, refusing any that would not come back the same.
import { invalid, kindOf } from "../runtime/error.ts";
import { callback } from "../runtime/options.ts";

/** Stores values that JSON cannot, such as dates and maps. */
export interface Codec {
  encode(value: unknown): string;
  decode(text: string): unknown;
}

/** Deeper than real data goes. It also ends the walk around a cycle. */
const MAX_DEPTH = 100;

export function isPlainObject(value: unknown): value is Record<string, unknown> {
  if (typeof value !== "object" || value === null) return false;
  // By depth, not identity, so that an object from another realm passes.
  const prototype = Object.getPrototypeOf(value);
  return prototype === Object.prototype || prototype === null || Object.getPrototypeOf(prototype) === null;
}

/** Describes the first thing in `value` that JSON would change or drop. */
function flaw(value: unknown, depth: number): string | undefined {
  if (value === null || typeof value === "string" || typeof value === "boolean") return undefined;
  if (typeof value === "number") return Number.isFinite(value) ? undefined : kindOf(value);
  if (depth > MAX_DEPTH) return `a cycle, or more than ${MAX_DEPTH} levels`;
  if (Array.isArray(value)) {
    for (let at = 0; at < value.length; at++) {
      const found = flaw(value[at], depth + 1);
      if (found) return found;
    }
    return undefined;
  }
  if (!isPlainObject(value)) return kindOf(value);
  for (const name in value) {
    // A missing property reads as undefined too.
    const found = value[name] === undefined ? undefined : flaw(value[name], depth + 1);
    if (found) return found;
  }
  return undefined;
}

/** A name as JSON. Most need no escapes, and finding that out is quicker than `JSON.stringify`. */
export function quote(name: string): string {
  return /^\w*$/.test(name) ? `"${name}"` : JSON.stringify(name);
}

/** `name` says in a message which value this is. */
export function toJson(name: string, value: unknown, codec: Codec | undefined): string {
  if (codec) {
    const encoded = codec.encode(value);
    if (typeof encoded !== "string")
      throw invalid(`codec.encode must return a string, not ${kindOf(encoded)}`);
    return JSON.stringify(encoded);
  }
  const found = flaw(value, 0);
  if (found) throw invalid(`${name} holds ${found}, which JSON cannot keep; convert it, or pass a codec`);
  return typeof value === "number" ? `${value}` : JSON.stringify(value);
}

export function checkCodec(codec: Codec | undefined): Codec | undefined {
  if (codec !== undefined) {
    callback("codec.encode", codec?.encode);
    callback("codec.decode", codec?.decode);
  }
  return codec;
}
