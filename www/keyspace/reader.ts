// Reads the start of a key's value, in the shape that it is drawn in.
import { quoted, toText, type Value } from "brinkdb/prompt";

export type Word = string | number | Uint8Array;
export type Ask = (...words: Word[]) => Value;
export type Pair = [name: string, value: string];

export interface Place {
  name: string;
  longitude: number;
  latitude: number;
}

/** `size` counts the whole value: its bytes, or its items. */
export type Contents = { size: number } & (
  | { kind: "string"; text: string }
  | { kind: "bitmap"; bytes: number[] }
  | { kind: "hyperloglog"; estimate: number }
  | { kind: "list" | "set"; items: string[] }
  | { kind: "hash" | "zset"; pairs: Pair[] }
  | { kind: "geo"; places: Place[] }
  | { kind: "stream"; entries: [id: string, fields: Pair[]][]; groups: [name: string, pending: number][] }
  | { kind: "binary"; text: string }
);

const CHARACTERS = 200;
const CHIPS = 24;
const ROWS = 10;
const ENTRIES = 5;
const BITMAP_BYTES = 16;
/** More than a dense HyperLogLog takes. */
const SKETCH_BYTES = 16_384;

export const itemsOf = (value?: Value): Value[] => (value && "items" in value ? value.items : []);
export const bytesOf = (value?: Value): Uint8Array =>
  value && "bytes" in value ? value.bytes : new Uint8Array();
export const textOf = (value?: Value): string => toText(bytesOf(value));
export const numberOf = (value?: Value): number => Number(textOf(value));

/** Nothing for bytes that are not text. A character cut off at the end does not count. */
function asText(bytes: Uint8Array): string | undefined {
  try {
    const text = new TextDecoder("utf-8", { fatal: true }).decode(bytes, {
      stream: bytes.length > CHARACTERS,
    });
    return /(?![\t\r\n])\p{Cc}/u.test(text) ? undefined : text;
  } catch {
    return undefined;
  }
}

/** Short, and escaped if it is not text. */
export function shown(bytes: Uint8Array): string {
  const start = bytes.subarray(0, CHARACTERS + 1);
  return (asText(start) || quoted(start.subarray(0, 48))) + (bytes.length > CHARACTERS ? "…" : "");
}

const label = (value?: Value): string => shown(bytesOf(value));

function pairsOf(items: Value[]): Pair[] {
  return items.flatMap((name, at): Pair[] => (at % 2 === 0 ? [[label(name), label(items[at + 1])]] : []));
}

/** Geohashes are whole numbers of up to 52 bits. So are times in microseconds, which lie near the clock's. */
function isGeohash(score: number, now: number): boolean {
  return Number.isInteger(score) && score > 2 ** 44 && score < 2 ** 52 && Math.abs(score / now - 1000) > 1;
}

export interface Context {
  ask: Ask;
  now: number;
  /** Whether the learner has used bit commands on the key, whose bytes may happen to be text. */
  isBitmap: boolean;
  /** PFCOUNT writes to its key, so it is run on a copy. Nothing if the bytes are no HyperLogLog. */
  estimate(sketch: Uint8Array): number | undefined;
}

function readString(key: Uint8Array, { ask, isBitmap, estimate }: Context): Contents {
  const bytes = bytesOf(ask("GETRANGE", key, 0, SKETCH_BYTES - 1));
  const size = bytes.length < SKETCH_BYTES ? bytes.length : numberOf(ask("STRLEN", key));
  const counted = toText(bytes.subarray(0, 4)) === "HYLL" ? estimate(bytes) : undefined;
  if (counted !== undefined) return { kind: "hyperloglog", size, estimate: counted };
  const isText = asText(bytes.subarray(0, CHARACTERS + 1)) !== undefined;
  if (isBitmap || (!isText && size <= 8))
    return { kind: "bitmap", size, bytes: [...bytes.subarray(0, BITMAP_BYTES)] };
  return { kind: isText ? "string" : "binary", size, text: shown(bytes) };
}

/** Each read counts as a hit, so a length is asked for only when the value was cut short. */
export function read(key: Uint8Array, type: string, context: Context): Contents {
  const { ask, now } = context;
  const sized = (command: string, found: number, asked: number): number =>
    found < asked ? found : numberOf(ask(command, key));
  const scan = (command: string, length: string, width: number): [items: Value[], size: number] => {
    const [cursor, found] = itemsOf(ask(command, key, 0, "COUNT", 100));
    return [
      itemsOf(found),
      textOf(cursor) === "0" ? itemsOf(found).length / width : numberOf(ask(length, key)),
    ];
  };
  switch (type) {
    case "list": {
      const items = itemsOf(ask("LRANGE", key, 0, CHIPS - 1)).map(label);
      return { kind: "list", items, size: sized("LLEN", items.length, CHIPS) };
    }
    case "set": {
      const [members, size] = scan("SSCAN", "SCARD", 1);
      return { kind: "set", items: members.slice(0, CHIPS).map(label), size };
    }
    case "hash": {
      const [fields, size] = scan("HSCAN", "HLEN", 2);
      return { kind: "hash", pairs: pairsOf(fields.slice(0, 2 * ROWS)), size };
    }
    case "zset": {
      const items = itemsOf(ask("ZRANGE", key, 0, ROWS - 1, "REV", "WITHSCORES"));
      const pairs = pairsOf(items);
      const size = sized("ZCARD", pairs.length, ROWS);
      if (!pairs.every(([, score]) => isGeohash(Number(score), now))) return { kind: "zset", pairs, size };
      const members = items.filter((_, at) => at % 2 === 0).map(bytesOf);
      const places = itemsOf(ask("GEOPOS", key, ...members)).map((position, at) => {
        const [longitude, latitude] = itemsOf(position).map(numberOf);
        return { name: pairs[at][0], longitude, latitude };
      });
      return { kind: "geo", places, size };
    }
    case "stream": {
      const newest = itemsOf(ask("XREVRANGE", key, "+", "-", "COUNT", ENTRIES)).map(itemsOf);
      const groups = itemsOf(ask("XINFO", "GROUPS", key)).map((group) => new Map(pairsOf(itemsOf(group))));
      return {
        kind: "stream",
        entries: newest
          .reverse()
          .map(([id, fields]) => [textOf(id), pairsOf(itemsOf(fields).slice(0, 2 * ROWS))]),
        groups: groups.slice(0, ROWS).map((group) => [group.get("name") ?? "", Number(group.get("pending"))]),
        size: sized("XLEN", newest.length, ENTRIES),
      };
    }
    default:
      return readString(key, context);
  }
}
