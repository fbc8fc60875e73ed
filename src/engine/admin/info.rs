//! INFO and TIME. A field is here only if the engine knows its value.

use super::REDIS_VERSION;
use super::template::{fill, filled};
use crate::base::Result;
use crate::engine::Engine;
use crate::engine::table::ClientCommand as Command;
use crate::protocol::{Args, Reply};

pub const COMMANDS: &[Command] = &[
    Command::control("info", -1, info).doc(
        "[section ...]",
        "string",
        "Reports on the server, its clients, its memory and its keys.",
        "INFO keyspace",
    ),
    Command::control("time", 1, time).doc(
        "",
        "[string, string]",
        "The store's clock, as Unix seconds and microseconds.",
        "TIME",
    ),
];

const SECTIONS: &[&str] =
    &["Server", "Clients", "Memory", "Persistence", "Stats", "Replication", "Modules", "Cluster", "Keyspace"];

fn info(engine: &mut Engine, args: Args, out: &mut Reply) -> Result {
    let asks = |name: &str| args.rest().iter().any(|arg| arg.eq_ignore_ascii_case(name.as_bytes()));
    let all = args.is_empty() || asks("all") || asks("default") || asks("everything");
    let mut text = Vec::new();
    for &section in SECTIONS.iter().filter(|section| all || asks(section)) {
        let heading = if text.is_empty() { "# $\n" } else { "\n# $\n" };
        fill(&mut text, heading, &[], &[section.as_bytes()]);
        write_section(engine, section, &mut text);
    }
    out.verbatim(&text);
    Ok(())
}

fn write_section(engine: &Engine, section: &str, text: &mut Vec<u8>) {
    let (space, counters) = (&engine.keyspace, &engine.keyspace.counters);
    match section {
        "Server" => fill(
            text,
            "redis_version:$\nbrink_version:$\nredis_mode:standalone\narch_bits:%\nserver_time_usec:%\n\
             uptime_in_seconds:%\n",
            &[usize::BITS.into(), space.now() * 1000, engine.observer.uptime_ms() as i64 / 1000],
            &[REDIS_VERSION.as_bytes(), env!("CARGO_PKG_VERSION").as_bytes()],
        ),
        "Clients" => {
            let ids = engine.visible_clients();
            let subscribed = ids.iter().filter(|id| engine.clients[id.0].is_subscribed()).count();
            fill(
                text,
                "connected_clients:%\nblocked_clients:%\ntracking_clients:0\npubsub_clients:%\n",
                &[ids.len() as i64, engine.waiting.clients as i64, subscribed as i64],
                &[],
            );
        }
        "Memory" => {
            let (used, most) = (space.used_bytes() as i64, space.max_memory as i64);
            fill(
                text,
                "used_memory:%\nused_memory_human:$\nmaxmemory:%\nmaxmemory_human:$\nmaxmemory_policy:$\n\
                 lazyfree_pending_bytes:%\n",
                &[used, most, space.freeing_bytes() as i64],
                &[&human(used), &human(most), space.usage.policy.name.as_bytes()],
            );
        }
        "Persistence" => fill(
            text,
            "loading:0\nasync_loading:0\nrdb_bgsave_in_progress:0\naof_enabled:%\naof_rewrite_in_progress:%\n",
            &[engine.is_durable.into(), (engine.is_durable && engine.log.is_snapshotting()).into()],
            &[],
        ),
        "Stats" => {
            let [channels, patterns, shards] = engine.topics.counts();
            fill(
                text,
                "total_connections_received:%\ntotal_commands_processed:%\nexpired_keys:%\nevicted_keys:%\n\
                 keyspace_hits:%\nkeyspace_misses:%\npubsub_channels:%\npubsub_patterns:%\npubsubshard_channels:%\n",
                &[
                    engine.connections as i64,
                    engine.commands as i64,
                    counters.expired as i64,
                    counters.evicted as i64,
                    counters.hits.get() as i64,
                    counters.misses.get() as i64,
                    channels as i64,
                    patterns as i64,
                    shards as i64,
                ],
                &[],
            );
        }
        "Replication" => engine.fill_report(text, &engine.replication.info),
        "Cluster" => fill(text, "cluster_enabled:0\n", &[], &[]),
        "Keyspace" => {
            for (index, database) in space.databases().iter().enumerate() {
                let numbers = [index as i64, database.entries().len() as i64, database.volatile_len() as i64];
                // Parsers expect `avg_ttl`. Redis too gives zero when it has no estimate.
                if numbers[1] > 0 {
                    fill(text, "db%:keys=%,expires=%,avg_ttl=0\n", &numbers, &[]);
                }
            }
        }
        _ => {}
    }
}

/// A size such as `1.50M`.
fn human(bytes: i64) -> Vec<u8> {
    let unit = (bytes.max(1).ilog2() / 10).min(3) as usize;
    let hundredths = (bytes * 100 + (1 << (10 * unit)) / 2) >> (10 * unit);
    let template = if unit == 0 { "%$" } else { "%.%%$" };
    filled(template, &[hundredths / 100, hundredths / 10 % 10, hundredths % 10], &[&b"BKMG"[unit..=unit]])
}

fn time(engine: &mut Engine, _: Args, out: &mut Reply) -> Result {
    let now = engine.keyspace.now();
    out.bulks(&[&filled("%", &[now / 1000], &[]), &filled("%", &[now % 1000 * 1000], &[])]);
    Ok(())
}
