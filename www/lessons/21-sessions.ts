import type { Lesson } from "../lesson.ts";
import { Balancer } from "../pictures/balancer.tsx";

const [LAPTOP, PHONE, STRANGER] = ["44b0", "9c1e", "e7d2"];

export default {
  chapter: "Real uses",
  title: "Sessions",
  summary: "Keep people logged in, whichever server answers them.",
  setup(store) {
    store.hset(`session:${LAPTOP}`, { user: "grace", device: "laptop" });
    store.hset(`session:${PHONE}`, { user: "grace", device: "phone" });
    store.hset(`session:${STRANGER}`, { user: "linus", device: "laptop" });
    store.sadd("logins:grace", LAPTOP, PHONE);
    store.sadd("logins:linus", STRANGER);
  },
  steps: [
    {
      title: "A session is a key with a TTL",
      text: `HTTP forgets you after every request. So at login the server makes up a random id, sends it to the
        browser in a cookie, and files what it knows under that id. A hash suits this: two requests can change
        different fields without undoing each other.`,
      commands: [
        "HSET session:7f3a user ada cart 0",
        "EXPIRE session:7f3a 1800",
        "HINCRBY session:7f3a cart 1",
        "HGETALL session:7f3a",
      ],
      after: "These ids are short so that you can type them. A real one needs 128 random bits or more.",
    },
    {
      title: "Every visit winds the clock",
      text: `Renew the TTL on each request, and it becomes an **idle timeout**: the session lasts while Ada is
        active, and ends half an hour after she leaves.`,
      commands: [{ skip: 1200 }, "TTL session:7f3a", "EXPIRE session:7f3a 1800", "TTL session:7f3a"],
    },
    {
      title: "Then you add a second server",
      text: `A balancer hands requests to each server in turn. **Log in**, then **add to the cart** a few times:
        the server that did not see the login has never heard of Ada. Now move the sessions to a shared store,
        and try again. Restart the servers in both.`,
      picture: Balancer,
      after: `Pinning each visitor to one server would hide the first problem, but not the restart. At the edge,
        where your code runs in many short-lived isolates, there is no one server to pin to.`,
    },
    {
      title: "Log out everywhere",
      text: `Logging out is \`DEL\`, and takes effect at once on every server. A signed token that the server does
        not look up cannot be taken back like that. To find all of one user's sessions, keep their ids in a set.`,
      commands: [
        "HSET session:b25d user ada device phone",
        "SADD logins:ada 7f3a b25d",
        "SMEMBERS logins:ada",
        "DEL session:7f3a session:b25d logins:ada",
      ],
      after: `Brink's \`sessions(db)\` does all of this, and ran the servers above. It also ends a session after
        seven days however busy it is, and stores only a hash of each id, so that a leaked backup logs nobody in.`,
    },
  ],
  challenge: {
    task: `Grace's **laptop** was stolen. End that session, and take it off her list, \`logins:grace\`.
      Her phone stays logged in, but its session has no TTL: give it **30 minutes**.`,
    hint: `\`SMEMBERS\` lists her ids, and \`HGETALL session:ID\` tells you which device each is. Then you need
      \`DEL\`, \`SREM\` and \`EXPIRE\`.`,
    check(store) {
      const isListed = (id: string): boolean => store.sismember("logins:grace", id) === 1;
      const again = "Reset the lesson to try again.";
      if (!store.exists(`session:${STRANGER}`))
        return `Linus has been logged out of his own laptop. ${again}`;
      if (store.hget(`session:${PHONE}`, "user") !== "grace")
        return `Her phone has been logged out. ${again}`;
      if (store.exists(`session:${LAPTOP}`))
        return "The laptop's session still exists, so the thief is logged in.";
      if (isListed(LAPTOP)) return "The laptop is logged out, but its id is still in `logins:grace`.";
      if (!isListed(PHONE)) return `Her phone's id, \`${PHONE}\`, must stay in \`logins:grace\`.`;
      const seconds = store.ttl(`session:${PHONE}`);
      if (seconds === -1) return "Her phone's session has no TTL, so it would never end.";
      return (seconds > 1500 && seconds <= 1800) || `Her phone has ${seconds} seconds left, not 30 minutes.`;
    },
    solution: [
      "SMEMBERS logins:grace",
      `HGETALL session:${LAPTOP}`,
      `DEL session:${LAPTOP}`,
      `SREM logins:grace ${LAPTOP}`,
      `EXPIRE session:${PHONE} 1800`,
    ],
    wrong: [`SREM logins:grace ${LAPTOP}`, `EXPIRE session:${PHONE} 1800`],
  },
  worker: {
    text: `A Durable Object is the shared store. The middleware reads and sets the cookie. After checking a
      password, call \`mine.login(user)\`, which also gives the session a new id.`,
    code: `
import { env } from "cloudflare:workers";
import { sessions } from "brinkdb";
import { connect } from "brinkdb/cloudflare";
import { session, sessionOf } from "brinkdb/http";
export { BrinkObject } from "brinkdb/cloudflare";

const logins = sessions(connect(env.BRINK), { idle: "30m" });

export default {
  fetch: session(logins)(async (request) => {
    const mine = sessionOf(request);
    const visits = (mine.data.visits ?? 0) + 1;
    await mine.update({ visits });
    return Response.json({ user: mine.user, visits });
  }),
};`,
  },
} satisfies Lesson;
