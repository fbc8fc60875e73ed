import type { Lesson } from "../lesson.ts";
import { OverChannel, OverList, OverQueue, OverStream } from "../pictures/dying-consumer.tsx";

const UNPAID = ["2-0", "3-0"];

export default {
  chapter: "Real uses",
  title: "Queues",
  summary: "Three ways to hand work to another process, and what each does when that process dies.",
  setup(store) {
    for (const [at, item] of ["mug", "lamp", "teapot"].entries())
      store.xadd("orders", `${at + 1}-0`, "item", item);
    store.xgroup("CREATE", "orders", "billing", 0);
    store.call("XREADGROUP", "GROUP", "billing", "w1", "STREAMS", "orders", ">");
  },
  steps: [
    {
      title: "A list",
      text: `Push jobs on one end and pop them from the other. \`BRPOP\` **blocks** until there is one, so a worker need
        not keep asking. Each job goes to one worker.`,
      commands: [
        { run: "BRPOP jobs 0", client: "B" },
        { run: "LPUSH jobs resize:1", client: "A" },
        { run: "LLEN jobs", client: "A" },
      ],
      picture: OverList,
      after: "Once popped, a job is only in the worker's memory. This is **at most once** delivery.",
    },
    {
      title: "Keep it until it is done",
      text: `\`LMOVE\` pops a job and pushes it on the worker's own list, in one step. The worker removes it from there
        when it has finished. A crash now loses nothing, but you must notice it and move the job back yourself.`,
      commands: [
        { run: "LPUSH jobs resize:2", client: "A" },
        { run: "LMOVE jobs doing:b RIGHT LEFT", client: "B" },
        { run: "LMOVE doing:b jobs LEFT RIGHT", client: "A" },
      ],
    },
    {
      title: "A stream with a group",
      text: `A **consumer group** does that bookkeeping. It gives each entry to one consumer, and lists it as **pending**
        until \`XACK\`. Here A takes an entry and dies. After 30 idle seconds, B may claim it.`,
      commands: [
        "XGROUP CREATE mail senders $ MKSTREAM",
        "XADD mail 1-0 to ada",
        { run: "XREADGROUP GROUP senders a STREAMS mail >", client: "A" },
        { skip: 30 },
        "XPENDING mail senders - + 10",
        { run: "XAUTOCLAIM mail senders b 30000 0", client: "B" },
        { run: "XACK mail senders 1-0", client: "B" },
      ],
      picture: OverStream,
      after: `The workers in the picture claim what has been idle for 3 seconds. This is **at least once** delivery.
        A worker may die after the work and before the ack, so make each job safe to repeat.`,
    },
    {
      title: "Pub/sub",
      text: `\`PUBLISH\` sends a message to **every** client that is listening now, and answers with their number. Nothing
        is stored. That suits live updates, where the next message makes up for a missed one. It does not suit jobs.`,
      commands: [
        { run: "SUBSCRIBE news", client: "B" },
        { run: "PUBLISH news hello", client: "A" },
        { run: "UNSUBSCRIBE news", client: "B" },
        { run: 'PUBLISH news "anyone there?"', client: "A" },
      ],
      picture: OverChannel,
    },
    {
      title: "Brink's queue",
      text: `\`queue()\` lends each job to a worker on a **lease**, here of 3 seconds. If the lease lapses, the job is
        handed out again. It also has delays, priorities and retries, and sets aside a job that keeps failing as a
        **dead letter**.`,
      picture: OverQueue,
    },
  ],
  challenge: {
    task: `In the stream \`orders\`, the consumer \`w1\` of the group \`billing\` has died with three entries pending. Its
      log shows that it charged the **mug**. See that the mug is not charged again, and hand the other two orders to
      \`w2\`, still pending.`,
    hint: `\`XRANGE orders - +\` shows which id is the mug. \`XACK\` that one, then use \`XAUTOCLAIM\` or \`XCLAIM\` with an
      idle time of 0. Reading with \`>\` gives only entries that nobody has had.`,
    check(store) {
      const pending = store.xpending("orders", "billing", "-", "+", 100) as [
        id: string,
        consumer: string,
        ...unknown[],
      ][];
      const owners = new Map(pending.map(([id, consumer]) => [id, consumer]));
      for (const id of UNPAID) {
        if (!owners.has(id) || store.xrange("orders", id, id).length === 0)
          return `Order \`${id}\` was never charged, and now it never will be. Reset the lesson to try again.`;
        if (owners.get(id) !== "w2") return `Order \`${id}\` is not pending with \`w2\`.`;
      }
      return !owners.has("1-0") || "The mug's order is still pending, so it would be charged twice.";
    },
    solution: ["XRANGE orders - +", "XACK orders billing 1-0", "XAUTOCLAIM orders billing w2 0 0"],
    wrong: ["XAUTOCLAIM orders billing w2 0 0"],
  },
  worker: {
    text: `The request adds a job and answers at once. A worker then runs until the queue has been idle for a second.
      Returning from the handler acknowledges a job, and throwing retries it.`,
    code: `
import { env } from "cloudflare:workers";
import { queue } from "brinkdb";
import { connect } from "brinkdb/cloudflare";
export { BrinkObject } from "brinkdb/cloudflare";

const mail = queue(connect(env.BRINK), { name: "mail" });

async function send(job) {
  console.log("Welcome,", job.data.to);
}

export default {
  async fetch(request, env, ctx) {
    const { id } = await mail.add({ to: "ada" });
    ctx.waitUntil(mail.work(send, { idle: "1s" }).done);
    return Response.json({ id });
  },
  // A cron trigger picks up retries and lapsed leases.
  scheduled: () => mail.work(send, { idle: "1s" }).done,
};`,
  },
} satisfies Lesson;
