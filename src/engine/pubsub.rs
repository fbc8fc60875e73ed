//! Publish and subscribe, and the publishing of keyspace notifications.

use super::admin::finish_subcommand;
use super::table::ClientCommand as Command;
use super::{ClientId, Engine};
use crate::base::limits::MAX_SUBSCRIBED_BYTES;
use crate::base::{Result, check, glob};
use crate::collections::{Place, Table};
use crate::keyspace::estimate;
use crate::keyspace::notices::Notice;
use crate::protocol::{Args, Reply};

const CHANNEL: usize = 0;
const PATTERN: usize = 1;
const SHARD: usize = 2;
/// What each kind of topic puts before `subscribe`, `unsubscribe` and `message`.
const PREFIXES: [&[u8]; 3] = [b"", b"p", b"s"];
const COUNTS: &str = "(string | number)[]";

pub const COMMANDS: &[Command] =
    &[
        Command::control("subscribe", -2, |engine, args, out| subscribe(engine, args, out, CHANNEL)).doc(
            "channel [channel ...]",
            COUNTS,
            "Listens for messages on channels.",
            "SUBSCRIBE news",
        ),
        Command::control("psubscribe", -2, |engine, args, out| subscribe(engine, args, out, PATTERN)).doc(
            "pattern [pattern ...]",
            COUNTS,
            "Listens on all channels that match glob patterns.",
            "PSUBSCRIBE news.*",
        ),
        Command::control("ssubscribe", -2, |engine, args, out| subscribe(engine, args, out, SHARD)).doc(
            "channel [channel ...]",
            COUNTS,
            "Listens for messages on shard channels.",
            "SSUBSCRIBE orders",
        ),
        Command::control("unsubscribe", -1, |engine, args, out| unsubscribe(engine, args, out, CHANNEL)).doc(
            "[channel ...]",
            COUNTS,
            "Stops listening on some channels, or all.",
            "UNSUBSCRIBE news",
        ),
        Command::control("punsubscribe", -1, |engine, args, out| unsubscribe(engine, args, out, PATTERN))
            .doc("[pattern ...]", COUNTS, "Stops listening on some patterns, or all.", "PUNSUBSCRIBE news.*"),
        Command::control("sunsubscribe", -1, |engine, args, out| unsubscribe(engine, args, out, SHARD)).doc(
            "[channel ...]",
            COUNTS,
            "Stops listening on some shard channels, or all.",
            "SUNSUBSCRIBE orders",
        ),
        Command::control("publish", 3, |engine, args, out| publish(engine, args, out, CHANNEL)).doc(
            "channel message",
            "number",
            "Sends a message, and returns how many clients got it.",
            "PUBLISH news hello",
        ),
        Command::control("spublish", 3, |engine, args, out| publish(engine, args, out, SHARD)).doc(
            "channel message",
            "number",
            "Sends a message on a shard channel, and returns how many clients got it.",
            "SPUBLISH orders 42",
        ),
        Command::control("pubsub|channels", -2, |engine, args, out| list(engine, args, out, CHANNEL)).doc(
            "[pattern]",
            "string[]",
            "Lists the channels that have listeners.",
            "PUBSUB CHANNELS",
        ),
        Command::control("pubsub|shardchannels", -2, |engine, args, out| list(engine, args, out, SHARD)).doc(
            "[pattern]",
            "string[]",
            "Lists the shard channels that have listeners.",
            "PUBSUB SHARDCHANNELS",
        ),
        Command::control("pubsub|numsub", -2, |engine, args, out| count(engine, args, out, CHANNEL)).doc(
            "[channel ...]",
            COUNTS,
            "Counts each channel's listeners.",
            "PUBSUB NUMSUB news",
        ),
        Command::control("pubsub|shardnumsub", -2, |engine, args, out| count(engine, args, out, SHARD)).doc(
            "[channel ...]",
            COUNTS,
            "Counts each shard channel's listeners.",
            "PUBSUB SHARDNUMSUB orders",
        ),
        Command::control("pubsub|numpat", 2, count_patterns).doc(
            "",
            "number",
            "Counts the patterns that have listeners.",
            "PUBSUB NUMPAT",
        ),
    ];

struct Topic {
    name: Box<[u8]>,
    hash: u64,
    clients: Vec<ClientId>,
}

#[derive(Default)]
pub(super) struct Topics {
    by_kind: [Table<Topic>; 3],
    bytes: u64,
}

impl Topics {
    /// How many channels, patterns and shard channels have listeners.
    pub fn counts(&self) -> [usize; 3] {
        self.by_kind.each_ref().map(Table::len)
    }
}

fn subscribe(engine: &mut Engine, args: Args, out: &mut Reply, kind: usize) -> Result {
    check(
        engine.client().listens,
        "ERR subscribe with the store's own subscribe methods, which take a listener",
    )?;
    check(
        engine.topics.bytes + estimate(args.rest()) <= MAX_SUBSCRIBED_BYTES,
        "TOOLARGE there are too many subscriptions",
    )?;
    if kind == PATTERN {
        args.rest().iter().try_for_each(|pattern| glob::bounded(pattern).map(drop))?;
    }
    for name in args.rest() {
        engine.join(kind, name);
        confirm(engine, b"subscribe", kind, Some(name), out);
    }
    Ok(())
}

fn unsubscribe(engine: &mut Engine, args: Args, out: &mut Reply, kind: usize) -> Result {
    check(engine.client().listens, "ERR unsubscribe with the function that subscribe returned")?;
    let all = if args.is_empty() { engine.topics_of(engine.current, kind) } else { Vec::new() };
    if args.is_empty() && all.is_empty() {
        confirm(engine, b"unsubscribe", kind, None, out);
    }
    for name in all.iter().map(Vec::as_slice).chain(args.rest().iter().copied()) {
        engine.leave(engine.current, kind, name);
        confirm(engine, b"unsubscribe", kind, Some(name), out);
    }
    Ok(())
}

fn confirm(engine: &mut Engine, what: &[u8], kind: usize, name: Option<&[u8]>, out: &mut Reply) {
    let topics = &engine.client().topics;
    out.push(3);
    out.bulk(&[PREFIXES[kind], what].concat());
    out.optional(name);
    out.count(if kind == SHARD {
        topics[SHARD].len()
    } else {
        topics[CHANNEL].len() + topics[PATTERN].len()
    });
}

fn publish(engine: &mut Engine, mut args: Args, out: &mut Reply, kind: usize) -> Result {
    out.count(engine.publish(kind, args.bytes()?, args.bytes()?));
    Ok(())
}

fn list(engine: &mut Engine, mut args: Args, out: &mut Reply, kind: usize) -> Result {
    let pattern = args.optional();
    glob::bounded(pattern.unwrap_or_default())?;
    finish_subcommand(args, "PUBSUB", if kind == SHARD { "SHARDCHANNELS" } else { "CHANNELS" })?;
    let names = engine.topics.by_kind[kind].iter().map(|topic| &topic.name[..]);
    out.bulks(
        &names.filter(|name| pattern.is_none_or(|pattern| glob::matches(pattern, name))).collect::<Vec<_>>(),
    );
    Ok(())
}

fn count(engine: &mut Engine, args: Args, out: &mut Reply, kind: usize) -> Result {
    out.array(args.len() * 2);
    for name in args.rest() {
        out.bulk(name);
        out.count(engine.listeners(kind, name).len());
    }
    Ok(())
}

fn count_patterns(engine: &mut Engine, _: Args, out: &mut Reply) -> Result {
    out.count(engine.topics.counts()[PATTERN]);
    Ok(())
}

impl Engine {
    pub(super) fn unsubscribe_all(&mut self, id: ClientId) {
        for kind in [CHANNEL, PATTERN, SHARD] {
            self.topics_of(id, kind).iter().for_each(|name| self.leave(id, kind, name));
        }
    }

    pub(super) fn publish_notices(&mut self) {
        for Notice { database, key, event } in core::mem::take(&mut self.keyspace.notices.queue) {
            let mut number = itoa::Buffer::new();
            let number = number.format(database as i64).as_bytes();
            if self.keyspace.notices.wants(b'K') {
                self.publish(CHANNEL, &[b"__keyspace@", number, b"__:", &key].concat(), event.as_bytes());
            }
            if self.keyspace.notices.wants(b'E') {
                self.publish(CHANNEL, &[b"__keyevent@", number, b"__:", event.as_bytes()].concat(), &key);
            }
        }
    }

    fn publish(&mut self, kind: usize, channel: &[u8], message: &[u8]) -> usize {
        let mut receivers = self.listeners(kind, channel).to_vec();
        let mut count = receivers.len();
        self.push_to(&receivers, &[if kind == SHARD { b"smessage" } else { b"message" }, channel, message]);
        if kind == CHANNEL && !self.topics.by_kind[PATTERN].is_empty() {
            let matching =
                self.topics.by_kind[PATTERN].iter().filter(|topic| glob::matches(&topic.name, channel));
            for pattern in matching.map(|topic| topic.name.clone()).collect::<Vec<_>>() {
                receivers = self.listeners(PATTERN, &pattern).to_vec();
                count += receivers.len();
                self.push_to(&receivers, &[b"pmessage", &pattern, channel, message]);
            }
        }
        count
    }

    fn push_to(&mut self, receivers: &[ClientId], items: &[&[u8]]) {
        for &id in receivers {
            self.deliver(id, &mut |_, out| {
                out.push(items.len());
                items.iter().for_each(|item| out.bulk(item));
            });
        }
    }

    fn locate(&self, kind: usize, name: &[u8]) -> (u64, Option<Place>) {
        let hash = self.keyspace.tuning.hasher.hash(name);
        (hash, self.topics.by_kind[kind].locate(hash, |topic| *topic.name == *name))
    }

    fn listeners(&self, kind: usize, name: &[u8]) -> &[ClientId] {
        self.locate(kind, name).1.map_or(&[], |place| &self.topics.by_kind[kind].at(place).clients)
    }

    fn topics_of(&self, id: ClientId, kind: usize) -> Vec<Vec<u8>> {
        let topics = &self.clients[id.0].topics[kind];
        if topics.is_empty() { Vec::new() } else { topics.iter().map(|(name, _)| name.to_vec()).collect() }
    }

    fn join(&mut self, kind: usize, name: &[u8]) {
        if !self.clients[self.current.0].topics[kind].insert(name, b"", &self.keyspace.tuning) {
            return;
        }
        let ((hash, place), table) = (self.locate(kind, name), &mut self.topics.by_kind[kind]);
        let new = || Topic { name: name.into(), hash, clients: Vec::new() };
        let place = place.unwrap_or_else(|| table.insert(hash, new(), &|topic| topic.hash));
        table.at_mut(place).clients.push(self.current);
        self.topics.bytes += estimate(&[name]);
    }

    fn leave(&mut self, id: ClientId, kind: usize, name: &[u8]) {
        let was_member = self.clients[id.0].topics[kind].remove(name);
        let Some(place) = self.locate(kind, name).1.filter(|_| was_member) else { return };
        let table = &mut self.topics.by_kind[kind];
        table.at_mut(place).clients.retain(|&other| other != id);
        if table.at(place).clients.is_empty() {
            table.remove(place, &|topic| topic.hash);
        }
        self.topics.bytes -= estimate(&[name]);
    }
}
