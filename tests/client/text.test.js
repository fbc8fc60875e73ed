import assert from "node:assert/strict";
import { test } from "node:test";
import { open } from "brinkdb";

const encoder = new TextEncoder();
const decoder = new TextDecoder("utf-8", { ignoreBOM: true });

function assertKept(db, text) {
  db.set("k", text);
  assert.deepEqual(db.callBytes("GET", "k"), encoder.encode(text));
  assert.equal(db.get("k"), text.toWellFormed());
}

test("every char code is stored as TextEncoder would write it, and comes back", () => {
  const db = open();
  for (let code = 0; code <= 0xffff; code += 2) assertKept(db, String.fromCharCode(code, 97, code + 1));
});

test("text of any length is whole, wherever the end of the buffer falls in it", () => {
  for (const unit of ["a", "é", "한", "🌍", "\ud800"]) {
    for (let length = 0; length < 70; length++) assertKept(open(), unit.repeat(length));
    // The request's buffer starts at 4,096 bytes.
    for (let before = 3900; before < 4096; before += 3) {
      const [db, texts] = [open(), ["x".repeat(before), unit.repeat(20), unit.repeat(60)]];
      db.rpush("l", texts);
      assert.deepEqual(
        db.lrange("l", 0, -1),
        texts.map((text) => text.toWellFormed()),
      );
      db.close();
    }
    assertKept(open(), `a${unit.repeat(200_000)}`);
  }
});

test("bytes that are not UTF-8 read as TextDecoder would repair them", () => {
  const db = open();
  const edges = [0, 0x7f, 0x80, 0x9f, 0xa0, 0xbb, 0xbf, 0xc0, 0xc1, 0xc2, 0xdf, 0xe0, 0xed, 0xef, 0xf0, 0xff];
  const longer = (all) => all.flatMap((start) => edges.map((byte) => [...start, byte]));
  const [one, two, three] = [longer([[]]), longer(longer([[]])), longer(longer(longer([[]])))];
  for (const bytes of [...one, ...two, ...three].map((all) => Uint8Array.from(all))) {
    // The longer reply leaves bytes behind the next one that could pass for the rest of a character.
    db.echo(Uint8Array.of(0xa0, 0xa0, 0xa0, 0xa0, 0xa0));
    assert.equal(db.echo(bytes), decoder.decode(bytes));
  }
});
