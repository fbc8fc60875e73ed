import process from "node:process";
import { formatted, raw } from "./format.ts";
import type { Value } from "./resp.ts";

export function print(value: Value, isRaw: boolean): void {
  process.stdout.write(isRaw ? raw(value) : `${formatted(value).replace(/\r?\n$/, "")}\n`);
}

export function complain(message: string): void {
  process.stderr.write(`brinkdb: ${message}\n`);
}
