// Two servers that take turns, each with sessions of its own or both on the lesson's store.
import { type Db, type ListedSession, sessions } from "brinkdb";
import { useLayoutEffect, useState } from "preact/hooks";
import { Button, Choice, Controls, duration, Figure, type PictureProps, useInterval } from "../kit/index.ts";
import "./balancer.css";

type Data = { cart: number };
type Logins = ReturnType<typeof loginsOn>;

interface Reply {
  status: 200 | 401 | 500;
  answer: string;
}

interface Visit extends Reply {
  request: string;
  server: number;
}

const USER = "ada";
const SHOWN_VISITS = 4;

function loginsOn(store: Db) {
  return sessions<Data>(store, { name: "shop", idle: "30m" });
}

function Held({ name, held, now }: { name: string; held: ListedSession<Data>[]; now: number }) {
  return (
    <div class="balancer-store">
      <b>{name}</b>
      {held.length === 0 && <span>no session</span>}
      {held.map(({ handle, user, data, expiresAt }) => (
        <span key={handle} class="balancer-session">
          {user}, cart {data.cart} <small>{duration(expiresAt - now)} left</small>
        </span>
      ))}
    </div>
  );
}

function Site({ store, clock, revision, changed, open, shared }: PictureProps & { shared: boolean }) {
  const [stores] = useState(() => (shared ? [store, store] : [open(), open()]));
  const [cookie, setCookie] = useState<string>();
  const [visits, setVisits] = useState<Visit[]>([]);
  const [restarted, setRestarted] = useState(false);
  const [held, setHeld] = useState<ListedSession<Data>[][]>([]);
  const look = (): void => {
    // The learner may have put anything under these keys, and then there are no sessions to show.
    const lists = stores.map((own) => loginsOn(own).list(USER));
    void Promise.all(lists).then(setHeld, () => setHeld([]));
  };
  useLayoutEffect(look, [revision]);
  useLayoutEffect(() => () => (shared ? undefined : stores.forEach((own) => void own.close())), []);
  useInterval(look, held.flat().length > 0 && !clock.paused && 1000);

  const send = async (request: string, handle: (logins: Logins) => Promise<string | null>): Promise<void> => {
    const server = visits.length % 2;
    const reply = await handle(loginsOn(stores[server] as Db)).then(
      (answer): Reply =>
        answer === null ? { status: 401, answer: "Who are you?" } : { status: 200, answer },
      // At the prompt, the learner can fill the shared store or overwrite its keys.
      (error: Error): Reply => ({ status: 500, answer: error.message }),
    );
    setVisits([...visits, { request, server, ...reply }]);
    setRestarted(false);
    changed();
  };
  const logIn = async (logins: Logins): Promise<string> => {
    // An earlier cookie may be lost, and one session keeps the picture plain.
    await logins.destroyAll(USER);
    setCookie((await logins.create({ user: USER, data: { cart: 0 } })).id);
    return "Welcome, Ada";
  };
  const addToCart = async (logins: Logins): Promise<string | null> => {
    const session = await logins.get(cookie);
    if (session === null) return null;
    await logins.update(cookie, { cart: session.data.cart + 1 });
    return `${session.data.cart + 1} in the cart`;
  };
  const restart = (): void => {
    if (!shared) for (const own of stores) own.flushall();
    setRestarted(true);
    changed();
  };

  const last = visits.at(-1);
  const toneOf = (server?: number): string =>
    last && !restarted && (server ?? last.server) === last.server
      ? last.status === 200
        ? "served"
        : "refused"
      : "";
  const wires = (ends: (x: number) => string) => (
    <svg class="balancer-wires" viewBox="0 0 100 20" preserveAspectRatio="none" aria-hidden="true">
      {[25, 75].map((x, server) => (
        <path key={x} class={toneOf(server)} d={ends(x)} />
      ))}
    </svg>
  );
  return (
    <>
      <div class="balancer">
        <div class="balancer-node">
          <b>Ada's browser</b>
          <span>{cookie ? <code>session={cookie.slice(0, 8)}…</code> : "no cookie"}</span>
        </div>
        <svg class="balancer-wires short" viewBox="0 0 100 20" preserveAspectRatio="none" aria-hidden="true">
          <path class={toneOf()} d="M50 0V20" />
        </svg>
        <div class="balancer-node">
          <b>Balancer</b>
          <span>next: server {(visits.length % 2) + 1}</span>
        </div>
        {wires((x) => `M50 0C50 14 ${x} 6 ${x} 20`)}
        <div class="balancer-servers">
          {[0, 1].map((server) => (
            <div key={server} class={`balancer-node ${toneOf(server)}`}>
              <b>
                Server {server + 1}
                {restarted && ", restarted"}
              </b>
              {shared ? (
                <span>keeps nothing</span>
              ) : (
                <Held name="Its memory" held={held[server] ?? []} now={clock.now()} />
              )}
            </div>
          ))}
        </div>
        {shared && wires((x) => `M${x} 0C${x} 14 50 6 50 20`)}
        {shared && <Held name="The shared store" held={held[0] ?? []} now={clock.now()} />}
      </div>
      <Controls>
        <Button kind="primary" onClick={() => send("POST /login", logIn)}>
          Log in
        </Button>
        <Button onClick={() => send("POST /cart", addToCart)}>Add to cart</Button>
        <Button onClick={restart}>Restart the servers</Button>
        <Button onClick={() => clock.advance(20 * 60_000)}>Idle for 20 min</Button>
      </Controls>
      <div class="balancer-log" role="log" aria-label="Requests">
        {visits.length === 0 && <span>No requests yet.</span>}
        {visits.slice(-SHOWN_VISITS).map(({ request, server, status, answer }, at, shown) => (
          <div key={visits.length - shown.length + at}>
            <code>{request}</code> <span>server {server + 1}</span>{" "}
            <b class={status === 200 ? "served" : "refused"}>
              {status} {answer}
            </b>
          </div>
        ))}
      </div>
    </>
  );
}

export function Balancer(props: PictureProps) {
  const [place, setPlace] = useState("In each server");
  return (
    <Figure title="Two servers behind a balancer">
      <Choice<string>
        label="Where sessions live"
        value={place}
        options={["In each server", "In a shared store"]}
        onChange={setPlace}
      />
      <Site key={place} {...props} shared={place === "In a shared store"} />
    </Figure>
  );
}
