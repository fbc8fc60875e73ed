// Random commands of every type, from two stores in turn, compared with the in-memory store.
import { isDeepStrictEqual } from "node:util";
import { show } from "../../redis/differential/run.js";
import { Script } from "../../redis/differential/script.js";
import { START } from "../../support/clock.js";
import { comparable, draw } from "../simulator/actions.js";
import { bytes } from "../simulator/contents.js";
import { ok } from "../suite/assert.js";

const [SEED, STEPS] = [1, 1000];

const outcomeOf = async (store, words) => {
  try {
    return [null, await store.call(...bytes(words))];
  } catch (error) {
    return [error];
  }
};

export const model = [
  {
    name: "random commands are either refused or answered as in memory",
    async run({ brink, fromKv, kv }) {
      let now = START;
      const clock = () => now;
      const [memory, stores] = [brink.open({ clock }), [fromKv(kv, { clock }), fromKv(kv, { clock })]];
      const g = new Script(SEED, "all");
      let compared = 0;
      for (let step = 0; step < STEPS; step++, now += g.int(0, 20)) {
        for (const words of draw(g, false)) {
          // A scan gives all at once here, so it has a case of its own.
          if (/scan/i.test(words[0])) continue;
          const outcome = await outcomeOf(g.pick(stores), words);
          if (["UNSUPPORTED", "TOOLARGE", "INVALID"].includes(outcome[0]?.code)) continue;
          const [got, wanted] = [outcome, await outcomeOf(memory, words)].map((each) =>
            comparable(each, words),
          );
          ok(isDeepStrictEqual(got, wanted), `${show(words)} gave ${got}, not ${wanted}`);
          compared++;
        }
      }
      ok(compared > STEPS / 2, `only ${compared} were compared`);
    },
  },
];
