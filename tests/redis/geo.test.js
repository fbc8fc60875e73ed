// What the differential test leaves out: large areas, the edges of the map, ANY and stored distances.
import assert from "node:assert/strict";
import { after, test } from "node:test";
import { open } from "brinkdb";
import Redis from "ioredis";
import { seeded } from "../support/random.js";
import { startRedis } from "../support/redis.js";

const MAX_LATITUDE = 85.05112878;
const random = seeded(3);
const within = (most) => (random(2e9) / 1e9 - 1) * most;
const anywhere = () => [within(180), within(MAX_LATITUDE)];
const edges = [-180, 0, 179.9999, 180].flatMap((east) =>
  [-MAX_LATITUDE, 0, MAX_LATITUDE].map((north) => [east, north]),
);
const points = [...edges, ...Array.from({ length: 1500 }, anywhere)];
const names = points.map((_, at) => `p${at}`);

const server = await startRedis();
const [redis, db] = [new Redis(server.url), open()];
after(() => {
  db.close();
  redis.disconnect();
  return server.stop();
});
const both = async (...words) => [db.call(...words), await redis.call(...words)];
await both("GEOADD", "world", ...points.flatMap((point, at) => [...point, names[at]]));

test("places all over the map have Redis's scores, coordinates, hashes and distances", async () => {
  assert.deepEqual(...(await both("ZMSCORE", "world", ...names)));
  assert.deepEqual(...(await both("GEOHASH", "world", ...names)));
  assert.deepEqual(...(await both("GEOPOS", "world", ...names)).map((reply) => reply.flat().map(Number)));
  for (const name of names)
    assert.deepEqual(...(await both("GEODIST", "world", name, names[random(names.length)])));
});

test("a circle of any size holds exactly the places that are near enough, across the date line and poles", () => {
  for (const centre of names.slice(0, 60)) {
    const distances = names.map((name) => Number(db.geodist("world", centre, name, "KM")));
    for (const radius of [0.5, 300, 2500, 9000, 19_000, 1e9]) {
      const found = db.geosearch("world", "FROMMEMBER", centre, "BYRADIUS", radius, "KM");
      assert.deepEqual(found.sort(), names.filter((_, at) => distances[at] <= radius).sort());
    }
  }
});

test("a box holds every place that Redis finds in it, once", async () => {
  let total = 0;
  for (let round = 0; round < 300; round++) {
    const box = ["FROMLONLAT", ...anywhere(), "BYBOX", random(9000), random(9000), "KM"];
    const [ours, theirs] = await both("GEOSEARCH", "world", ...box);
    assert.equal(new Set(ours).size, ours.length);
    assert.deepEqual(ours.filter((name) => theirs.includes(name)).sort(), theirs.sort());
    total += theirs.length;
  }
  assert.ok(total > 5000);
});

test("ANY stops at the count, with places from inside the area", () => {
  const circle = ["world", "FROMLONLAT", 10, 50, "BYRADIUS", 4000, "KM"];
  const [all, some] = [db.geosearch(...circle), db.geosearch(...circle, "COUNT", 7, "ANY")];
  assert.equal(new Set(some).intersection(new Set(all)).size, 7);
});

test("stored distances are Redis's but for the last digits, which depend on the maths library", async () => {
  await both("GEOSEARCHSTORE", "near", "world", "FROMLONLAT", 10, 20, "BYRADIUS", 1500, "MI", "STOREDIST");
  const [ours, theirs] = await both("ZRANGE", "near", 0, -1, "WITHSCORES");
  const rounded = (reply) => reply.map((item, at) => (at % 2 ? Number(item).toFixed(8) : item));
  assert.ok(ours.length > 20);
  assert.deepEqual(rounded(ours), rounded(theirs));
});

test("a search without a centre or an area says which is missing", async () => {
  for (const words of [
    ["geosearch", "world", "BYRADIUS", 1, "M", "ASC", "ASC"],
    ["geosearchstore", "near", "world", "FROMLONLAT", 1, 1, "ASC", "ASC"],
  ]) {
    const { message } = await redis.call(...words).catch((error) => error);
    assert.throws(() => db.call(...words), { message });
  }
});
