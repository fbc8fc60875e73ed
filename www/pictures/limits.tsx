// The same traffic put to every algorithm: scripted on a clock of its own, or clicked on the lesson's.
import { useLayoutEffect, useReducer, useState } from "preact/hooks";
import { Button, Choice, Controls, duration, Figure, type PictureProps, useInterval } from "../kit/index.ts";
import { askAll, Lanes, LIMIT, type Outcome, SPAN, WINDOW } from "./limit-lanes.tsx";
import { useWork, wantsStillness } from "./work.ts";

/** Any multiple of the window will do. */
const START = Date.UTC(2030, 0);
const RULE = `${LIMIT} requests in ${duration(WINDOW)}`;

function evenly(from: number, amount: number, gap: number): number[] {
  return Array.from({ length: amount }, (_, nth) => from + nth * gap);
}

const TRAFFIC = {
  "At the edge": {
    times: [...evenly(WINDOW - 500, LIMIT, 100), ...evenly(WINDOW, LIMIT, 100)],
    about: "Five requests just before a window ends, and five just after.",
  },
  Steady: { times: evenly(0, 20, 1000), about: "One request a second for 20 s: twice what is allowed." },
  Bursts: {
    times: [2000, 8500, 17_000].flatMap((from) => evenly(from, 6, 60)),
    about: "Three bursts of six, as when a page loads.",
  },
};
type Traffic = keyof typeof TRAFFIC;

export function LimitReplay({ open }: PictureProps) {
  const [traffic, setTraffic] = useState<Traffic>("At the edge");
  const [outcomes, setOutcomes] = useState<Outcome[]>([]);
  const work = useWork();
  const replay = (): void =>
    work.start(async (breathe) => {
      let now = START;
      const store = open({ clock: () => now });
      const seen: Outcome[] = [];
      try {
        for (const at of TRAFFIC[traffic].times) {
          now = START + at;
          seen.push(...(await askAll(store, now)));
          setOutcomes([...seen]);
          await breathe(40);
        }
      } finally {
        store.close();
      }
    });
  useLayoutEffect(replay, [traffic]);

  return (
    <Figure
      title={`Five ways to allow ${RULE}`}
      busy={work.busy}
      caption={`${TRAFFIC[traffic].about} Dotted lines are the edges of windows. The peak is the most that passed
        in any ${duration(WINDOW)}, and is shaded where it is over the limit.`}
    >
      <Choice<Traffic>
        label="Traffic"
        value={traffic}
        options={Object.keys(TRAFFIC) as Traffic[]}
        onChange={setTraffic}
      />
      <Lanes outcomes={outcomes} from={START} />
    </Figure>
  );
}

export function LimitClicks({ open, clock }: PictureProps) {
  // The store sees the lesson's clock as it stood at the click, so that all five get the very same moment.
  const [click] = useState({ at: clock.now() });
  const [store] = useState(() => open({ clock: () => click.at }));
  const [outcomes, setOutcomes] = useState<Outcome[]>([]);
  const [, redraw] = useReducer<number, void>((ticks) => ticks + 1, 0);
  const now = clock.now();
  // The last third is the future, where the leaky bucket's queue shows.
  const from = now + WINDOW - SPAN;
  const isShown = ({ at }: Outcome): boolean => at >= from;
  const shown = outcomes.filter(isShown);
  useInterval(redraw, !clock.paused && (shown.length > 0 && !wantsStillness() ? 50 : 1000));

  const send = async (amount: number): Promise<void> => {
    click.at = clock.now();
    const answers = await Promise.all(Array.from({ length: amount }, () => askAll(store, click.at)));
    setOutcomes((earlier) => [...earlier.filter(isShown), ...answers.flat()]);
  };
  const untilEdge = (): number => WINDOW - (clock.now() % WINDOW);
  return (
    <Figure
      title={`Your own traffic, against ${RULE}`}
      caption={`The next edge is in ${duration(untilEdge())}.`}
    >
      <Controls>
        <Button kind="primary" onClick={() => send(1)}>
          Send one
        </Button>
        <Button onClick={() => send(LIMIT)}>Send five</Button>
        <Button onClick={() => clock.advance(untilEdge())}>Skip to the edge</Button>
      </Controls>
      <Lanes outcomes={shown} from={from} now={now} />
    </Figure>
  );
}
