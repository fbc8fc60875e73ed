// Many buyers and few mugs: four ways to sell them, and holds that lapse on the tutorial's clock.
import { type Db, inventory, type StockCounts } from "brinkdb";
import { useLayoutEffect, useMemo, useState } from "preact/hooks";
import {
  Button,
  Choice,
  Controls,
  count,
  Figure,
  type PictureProps,
  Slider,
  Stat,
  Stats,
  useInterval,
} from "../kit/index.ts";
import { Outcome, Tiles, time } from "./lanes.tsx";
import { type Simulation, useSimulation } from "./simulation.ts";

const MUGS = 10;
const RUSH_MS = 50;
const RETRY_MS = 10;
const TONES = { "got a mug": "good", "paid for nothing": "bad", "turned away": "muted" } as const;

/** Runs a command after a trip over the network. */
type Send = <Reply>(command: () => Reply) => Promise<Awaited<Reply>>;
type Buy = (buyer: string) => Promise<boolean>;

function checkThenTake(store: Db, send: Send): Buy {
  return async () => {
    if (Number(await send(() => store.get("stock"))) <= 0) return false;
    await send(() => store.decr("stock"));
    return true;
  };
}

const WAYS = {
  "GET, then DECR": checkThenTake,
  "With a lock": (store, send, simulation) => async (buyer) => {
    while (!(await send(() => store.set("lock", buyer, "NX", "EX", 10)))) await simulation.sleep(RETRY_MS);
    const bought = await checkThenTake(store, send)(buyer);
    await send(() => store.delex("lock", "IFEQ", buyer));
    return bought;
  },
  "DECR alone": (store, send) => async () => (await send(() => store.decr("stock"))) >= 0,
  async "inventory()"(store, send) {
    const sale = inventory(store, { name: "sale" });
    await sale.stock("mug", MUGS);
    return async (buyer) => (await send(() => sale.reserve("mug", buyer))).ok;
  },
} satisfies Record<string, (store: Db, send: Send, simulation: Simulation) => Buy | Promise<Buy>>;
type Way = keyof typeof WAYS;

async function rush(simulation: Simulation, way: Way, buyers: number) {
  const store = simulation.open();
  store.set("stock", MUGS);
  let [commands, sold] = [0, 0];
  const send = (async (command) => {
    commands++;
    await simulation.sleep(4 + simulation.random() * 6);
    return command();
  }) as Send;
  const buy = await WAYS[way](store, send, simulation);
  const tiles = await Promise.all(
    Array.from({ length: buyers }, async (_, buyer): Promise<keyof typeof TONES> => {
      await simulation.sleep((buyer / buyers) * RUSH_MS);
      if (!(await buy(`buyer-${buyer}`))) return "turned away";
      return ++sold > MUGS ? "paid for nothing" : "got a mug";
    }),
  );
  return { tiles, sold, commands, millis: simulation.now };
}

function Sale({ open, title, ways }: PictureProps & { title: string; ways: Way[] }) {
  const [way, setWay] = useState(ways[0]);
  const [buyers, setBuyers] = useState(100);
  const [run, busy] = useSimulation(open, [way, buyers], (simulation) => rush(simulation, way, buyers));
  const { tiles = [], sold = 0, commands = 0, millis = 0 } = run ?? {};
  return (
    <Figure
      title={title}
      busy={busy}
      caption={`Each tile is a buyer. All arrive within ${RUSH_MS} ms, and a command takes 4 to 10 ms to reach the store.`}
    >
      {ways.length > 1 && <Choice label="Sell with" value={way} options={ways} onChange={setWay} />}
      <Stats>
        <Stat label="Mugs sold" value={`${sold} of ${MUGS}`} tone={sold > MUGS ? "bad" : "good"} />
        <Stat label="Commands" value={count(commands)} />
        <Stat label="All served in" value={time(millis)} />
      </Stats>
      <Tiles label="The buyers, in order of arrival" tiles={tiles} tones={TONES} size={17} />
      <Slider label="Buyers" value={buyers} min={10} max={150} step={10} onChange={setBuyers} />
    </Figure>
  );
}

export function Oversell(props: PictureProps) {
  return <Sale {...props} title="Ten mugs, sold with GET and DECR" ways={["GET, then DECR"]} />;
}

export function FairSale(props: PictureProps) {
  const ways: Way[] = ["With a lock", "DECR alone", "inventory()"];
  return <Sale {...props} title="The same rush, three safe ways" ways={ways} />;
}

const MUG_TONES = { sold: "good", held: "warn", available: "muted" } as const;

export function Holds({ open, clock, revision }: PictureProps) {
  const sale = useMemo(() => inventory(open(), { name: "sale", hold: "10m" }), []);
  const [counts, setCounts] = useState<StockCounts>();
  const [unpaid, setUnpaid] = useState<{ buyer: number; id: string }[]>([]);
  const [buyer, setBuyer] = useState(1);
  const [said, setSaid] = useState<{ text: string; ok: boolean }>();
  const look = (): void => void sale.counts("mug").then(setCounts);
  useLayoutEffect(() => void sale.stock("mug", MUGS), []);
  useLayoutEffect(look, [revision, said]);
  useInterval(look, Boolean(counts?.held) && !clock.paused && 1000);

  const reserve = async (): Promise<void> => {
    setBuyer(buyer + 1);
    const hold = await sale.reserve("mug", String(buyer));
    if (hold.ok) setUnpaid((earlier) => [...earlier, { buyer, id: hold.id }]);
    const text = hold.ok ? "holds a mug for 10 minutes" : `is refused: ${hold.reason}`;
    setSaid({ ok: hold.ok, text: `Buyer ${buyer} ${text}.` });
  };
  const pay = async (): Promise<void> => {
    const [first, ...rest] = unpaid;
    if (!first) return setSaid({ ok: false, text: "Nobody has a mug to pay for." });
    setUnpaid(rest);
    const ok = await sale.confirm("mug", first.id);
    setSaid({
      ok,
      text: `Buyer ${first.buyer} ${ok ? "has bought the mug" : "is too late: the hold has lapsed"}.`,
    });
  };
  const states = Object.keys(MUG_TONES) as (keyof typeof MUG_TONES)[];
  const tiles = states.flatMap((state) => Array<typeof state>(counts?.[state] ?? 0).fill(state));
  return (
    <Figure title="Holds that lapse" busy={!counts}>
      <div class="mugs">
        <Tiles label="The mugs" tiles={tiles} tones={MUG_TONES} size={30} />
      </div>
      <Outcome
        tone={said && (said.ok ? "good" : "bad")}
        text={said?.text ?? "Reserve a few mugs, pay for one, and wait."}
      />
      <Controls>
        <Button kind="primary" onClick={reserve}>
          Reserve a mug
        </Button>
        <Button onClick={pay}>Pay for the oldest hold</Button>
        <Button onClick={() => clock.advance(600_000)}>Wait 10 minutes</Button>
      </Controls>
    </Figure>
  );
}
