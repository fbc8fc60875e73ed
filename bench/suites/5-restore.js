// Each side loads the same keys from a snapshot file of its own, into memory that it has not used before.
import assert from "node:assert/strict";
import { createReadStream } from "node:fs";
import { writeFile } from "node:fs/promises";
import { join } from "node:path";
import { temporaryFolder } from "../../tests/support/process.js";
import { startRedis } from "../../tests/support/redis.js";
import { connectResp } from "../../tests/support/resp.js";
import { load } from "../installed.js";
import { median } from "../measure.js";

const COUNT = 1_000_000;
const PER_COMMAND = 10_000;
const ROUNDS = 3;

async function saveBoth(db, file, redisDir) {
  const redis = await startRedis(["--dir", redisDir]);
  const client = await connectResp(redis);
  for (let from = 0; from < COUNT; from += PER_COMMAND) {
    const pairs = Array.from({ length: PER_COMMAND }, (_, at) => [`user:${from + at}`, "0123456789abcdef"]);
    db.mset(pairs.flat());
    await client.call("MSET", ...pairs.flat());
  }
  await writeFile(file, db.snapshot());
  await client.call("SAVE");
  client.close();
  db.close();
  await redis.stop();
}

async function timeBrink(openFilled) {
  globalThis.gc();
  const start = performance.now();
  const db = await openFilled();
  const millis = performance.now() - start;
  assert.equal(await db.dbsize(), COUNT);
  await db.close();
  return millis;
}

async function timeRedis(dir) {
  const { log, stop } = await startRedis(["--dir", dir]);
  await stop();
  assert.match(log, new RegExp(`keys loaded: ${COUNT},`));
  return 1000 * Number(/DB loaded from disk: ([\d.]+) seconds/.exec(log)[1]);
}

async function restore({ open }) {
  const { openFile } = await load("brinkdb/node");
  const root = temporaryFolder();
  const [file, dir] = [join(root, "snapshot"), join(root, "store")];
  await saveBoth(open(), file, root);
  const fill = async (db) => {
    await db.restore(createReadStream(file));
    return db;
  };
  await (await fill(await openFile(dir))).close();

  const [restored, opened, native] = [[], [], []];
  for (let round = 0; round < ROUNDS; round++) {
    restored.push(await timeBrink(() => fill(open())));
    opened.push(await timeBrink(() => openFile(dir)));
    native.push(await timeRedis(root));
  }
  const beside = { unit: "ms", peer: "native Redis", theirs: median(native), target: 1 };
  return [
    { detail: "`restore`", ours: median(restored), ...beside },
    { detail: "`openFile`", ours: median(opened), ...beside },
  ];
}

export const cases = { "restoring 1M keys": restore };
