// Frames and records, written and read from docs/format.md alone.
import { open } from "brinkdb";

export const [COMMIT, OPENING, CHUNK, CLOSING, KEY] = [0, 1, 2, 3, 4];

const hasher = open();

/** DIGEST is XXH3-64, and the comparison with Redis vouches for it. */
function sum(bytes) {
  hasher.set("k", bytes);
  return BigInt(`0x${hasher.call("DIGEST", "k")}`);
}

export function frame(kind, number, records = Buffer.of(), { version = 1, length = records.length } = {}) {
  const header = Buffer.alloc(32, "BRNK");
  header.writeUInt16LE(version, 4);
  header.writeUInt16LE(kind, 6);
  header.writeBigUInt64LE(BigInt(number), 8);
  header.writeUInt32LE(length, 16);
  header.writeBigUInt64LE(sum(records), 20);
  header.writeUInt32LE(Number(sum(header.subarray(0, 28)) & 0xffffffffn), 28);
  return Buffer.concat([header, records]);
}

function varint(number) {
  const value = BigInt(number);
  return value < 128n ? [Number(value)] : [Number(value & 127n) | 128, ...varint(value >> 7n)];
}

export function record(op, numbers = [], strings = []) {
  const texts = strings
    .map((text) => Buffer.from(text))
    .flatMap((text) => [Buffer.from(varint(text.length)), text]);
  return Buffer.concat([
    Buffer.from([op, ...[strings.length * 8 + numbers.length, ...numbers].flatMap(varint)]),
    ...texts,
  ]);
}

export function snapshotOf(records) {
  return Buffer.concat([frame(OPENING, 0), frame(CHUNK, 1, Buffer.concat(records)), frame(CLOSING, 2)]);
}

export function framesOf(bytes) {
  const frames = [];
  for (let at = 0; at < bytes.length; at += frames.at(-1).length) {
    frames.push(bytes.subarray(at, at + 32 + bytes.readUInt32LE(at + 16)));
  }
  return frames;
}

/** A frame's records, each as the arguments of `record`. */
export function recordsOf(bytes) {
  let at = 32;
  const number = () => (bytes[at] < 128 ? BigInt(bytes[at++]) : BigInt(bytes[at++] & 127) | (number() << 7n));
  const string = () => {
    const length = Number(number());
    at += length;
    return bytes.subarray(at - length, at);
  };
  const records = [];
  while (at < bytes.length) {
    const [op, counts] = [bytes[at++], Number(number())];
    records.push([
      op,
      Array.from({ length: counts % 8 }, number),
      Array.from({ length: counts >> 3 }, string),
    ]);
  }
  return records;
}
