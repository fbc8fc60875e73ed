// Small copies that share their buffers, since making a buffer costs more than running a command.

const BUFFER = 16 * 1024;
const LARGEST = 512;

/** A copy keeps its neighbours alive and shows them through `buffer`, so it must be short-lived and stay private. */
export class Pool {
  #buffer: ArrayBuffer = new ArrayBuffer(0);
  #at = BUFFER;

  copy(bytes: Uint8Array, from: number, length: number): Uint8Array {
    if (length > LARGEST) return bytes.slice(from, from + length);
    if (this.#at + length >= BUFFER) [this.#buffer, this.#at] = [new ArrayBuffer(BUFFER), 0];
    const copy = new Uint8Array(this.#buffer, this.#at, length);
    for (let at = 0; at < length; at++) copy[at] = bytes[from + at] as number;
    this.#at += length;
    return copy;
  }
}
