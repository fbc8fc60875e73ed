// A subscription as Upstash's events: `subscribe,channel,1`, then `message,channel,payload` and so on.
import { CALL } from "../../client/methods.ts";
import type { Channel } from "../../client/store.ts";
import { type Sink, Subscriber } from "../../client/subscription.ts";
import { PSUBSCRIBE, SUBSCRIBE } from "../../generated/commands.ts";
import { readerOf } from "../../runtime/bytes.ts";
import type { Link } from "../../stores/link.ts";

export interface Audience {
  /** An event's fields. It may be called inside another client's command, so it must run no user code. */
  hear(fields: string[]): void;
  /** The subscription has ended, though nobody stopped it. */
  lose(error: unknown): void;
}

export function isSubscription(endpoint: string): boolean {
  return endpoint === "subscribe" || endpoint === "psubscribe";
}

async function start(channel: Channel, number: number, topics: string[], sink: Sink): Promise<() => void> {
  if (channel.instance) return new Subscriber(channel.instance, sink).start(number, topics);
  const link = channel as Link;
  return link.backend.subscribe(link.encode([[{ ...CALL, number }, [topics]]]), {
    hear: (replies) => sink.read(readerOf(replies), replies.length),
    fail: (error) => sink.lose(error),
  });
}

/** Resolves, once messages flow, to a function that stops them. */
export async function listen(
  channel: Channel,
  endpoint: string,
  topics: readonly string[],
  audience: Audience,
): Promise<() => void> {
  const distinct = [...new Set(topics)];
  // Messages can come before the subscription is known to stand, but must follow the news of it.
  let early: string[][] | undefined = [];
  const stop = await start(channel, endpoint === "subscribe" ? SUBSCRIBE : PSUBSCRIBE, distinct, {
    read(reader, end) {
      while (reader.at < end) {
        const fields = reader.value() as string[];
        if (early) early.push(fields);
        else audience.hear(fields);
      }
    },
    lose: (error) => audience.lose(error),
  });
  const opening = distinct.map((topic, at) => [endpoint, topic, `${at + 1}`]);
  for (const fields of [...opening, ...early]) audience.hear(fields);
  early = undefined;
  return stop;
}
