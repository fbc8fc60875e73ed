// Requests and replies outside the wasm memory.
import { Reader } from "./reader.ts";

export function concat(parts: readonly Uint8Array[]): Uint8Array {
  if (parts.length === 1) return parts[0] as Uint8Array;
  const whole = new Uint8Array(parts.reduce((size, part) => size + part.length, 0));
  let at = 0;
  for (const part of parts) {
    whole.set(part, at);
    at += part.length;
  }
  return whole;
}

/** Several byte strings as one, each behind its length. */
export function pack(parts: readonly Uint8Array[]): Uint8Array {
  const whole = new Uint8Array(parts.reduce((size, part) => size + 4 + part.length, 0));
  const view = new DataView(whole.buffer);
  let at = 0;
  for (const part of parts) {
    view.setUint32(at, part.length, true);
    whole.set(part, at + 4);
    at += 4 + part.length;
  }
  return whole;
}

/** The reverse of `pack`, as views. */
export function unpack(whole: Uint8Array): Uint8Array[] {
  const view = new DataView(whole.buffer, whole.byteOffset, whole.length);
  const parts: Uint8Array[] = [];
  for (let at = 0; at < whole.length; ) {
    const end = at + 4 + view.getUint32(at, true);
    parts.push(whole.subarray(at + 4, end));
    at = end;
  }
  return parts;
}

export function readerOf(replies: Uint8Array): Reader {
  const reader = new Reader();
  reader.attach(replies);
  return reader;
}
