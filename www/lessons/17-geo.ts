import type { Lesson } from "../lesson.ts";

export default {
  chapter: "Data types",
  title: "Places",
  summary: "Store points on the globe, and ask what is near.",
  setup(store) {
    store.geoadd("cities", -0.13, 51.51, "London", 2.35, 48.86, "Paris");
    store.geoadd("cities", 4.35, 50.85, "Brussels", 13.4, 52.52, "Berlin");
  },
  steps: [
    {
      title: "Longitude comes first",
      text: `\`GEOADD\` takes a longitude, a latitude and a name. Maps usually give the two numbers the
        other way round.`,
      commands: ["GEOADD cities 4.90 52.37 Amsterdam", "GEODIST cities London Amsterdam km"],
    },
    {
      title: "What is near?",
      text: "`GEOSEARCH` looks in a circle or a box, around a member or any point.",
      commands: [
        "GEOSEARCH cities FROMMEMBER Brussels BYRADIUS 300 km ASC WITHDIST",
        "GEOSEARCH cities FROMLONLAT 10 53.5 BYRADIUS 1000 km ASC COUNT 1",
      ],
    },
    {
      title: "It is a sorted set",
      text: `The two coordinates are woven into one number, a **geohash**, so that near places mostly get
        near scores. A search is then a few ranges of a [sorted set](#/sorted-sets), and \`ZREM\`
        removes a place.`,
      commands: ["TYPE cities", "ZSCORE cities Paris"],
    },
  ],
  challenge: {
    task: "Add `Zurich` to `cities`. It lies at latitude **47.38** and longitude **8.54**.",
    hint: "Mind the order of the two numbers.",
    check(store) {
      const [position] = store.geopos("cities", "Zurich");
      if (!position) return "`cities` has no member `Zurich`. Capitals matter in names.";
      const [longitude, latitude] = position.map(Number);
      return (
        Math.hypot(longitude - 8.54, latitude - 47.38) < 0.1 ||
        "That is not where Zurich is. Did the longitude come first?"
      );
    },
    solution: ["GEOADD cities 8.54 47.38 Zurich"],
    wrong: ["GEOADD cities 47.38 8.54 Zurich"],
  },
  worker: {
    text: "The nearest shop.",
    code: `
import { connect } from "brinkdb/cloudflare";
export { BrinkObject } from "brinkdb/cloudflare";

export default {
  async fetch(request, env) {
    const db = connect(env.BRINK);
    await db.geoadd("shops", -0.13, 51.51, "London", 2.35, 48.86, "Paris");
    const [nearest] = await db.geosearch(
      "shops", "FROMLONLAT", 4.35, 50.85,
      "BYRADIUS", 500, "km", "ASC", "COUNT", 1,
    );
    return Response.json({ nearest });
  },
};`,
  },
} satisfies Lesson;
