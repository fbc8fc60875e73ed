//! Finding the places in a circle or a box.

use super::query::{Form, Query};
use super::{reply_distance, reply_point};
use crate::base::{Result, order};
use crate::commands::Command;
use crate::commands::zset::{forecast, store};
use crate::keyspace::Keyspace;
use crate::protocol::{Args, Reply};
use crate::value::geo::Point;
use crate::value::{Scored, Zset};

const AROUND_POINT: Form = Form::Radius { by_member: false, may_store: true };
const AROUND_MEMBER: Form = Form::Radius { by_member: true, may_store: true };
const FOUND: &str = "(string | (string | number | string[])[])[]";
const FOUND_OR_STORED: &str = "(string | (string | number | string[])[])[] | number";

pub const COMMANDS: &[Command] = &[
    Command::read("geosearch", -7, |db, args, out| search(db, args, out, Form::Search)).doc(
        "key FROMMEMBER member|FROMLONLAT longitude latitude BYRADIUS radius unit|BYBOX width height unit \
         [ASC|DESC] [COUNT count [ANY]] [WITHCOORD] [WITHDIST] [WITHHASH]",
        FOUND,
        "Returns the places in a circle or box, measured in M, KM, FT or MI. ASC or COUNT puts the nearest first.",
        "GEOSEARCH shops FROMLONLAT -9.1 38.7 BYRADIUS 25 KM ASC WITHDIST",
    ),
    Command::sized("geosearchstore", -8, |db, args, out| search(db, args, out, Form::SearchStore))
        .keys(1, 2, 1)
        .forecast(|db, args, earlier| foresee(db, args, earlier, Form::SearchStore))
        .doc(
            "destination source FROMMEMBER member|FROMLONLAT longitude latitude \
             BYRADIUS radius unit|BYBOX width height unit [ASC|DESC] [COUNT count [ANY]] [STOREDIST]",
            "number",
            "Stores what GEOSEARCH would find, and returns its size. With STOREDIST the scores are distances.",
            "GEOSEARCHSTORE nearby shops FROMLONLAT -9.1 38.7 BYBOX 50 50 KM",
        ),
    Command::sized("georadius", -6, |db, args, out| search(db, args, out, AROUND_POINT))
        .forecast(|db, args, earlier| foresee(db, args, earlier, AROUND_POINT))
        .event("georadiusstore")
        .doc(
            "key longitude latitude radius M|KM|FT|MI [WITHCOORD] [WITHDIST] [WITHHASH] [COUNT count [ANY]] \
             [ASC|DESC] [STORE key|STOREDIST key]",
            FOUND_OR_STORED,
            "The old form of GEOSEARCH and GEOSEARCHSTORE, for a circle around a point.",
            "GEORADIUS shops -9.1 38.7 25 KM",
        ),
    Command::sized("georadiusbymember", -5, |db, args, out| search(db, args, out, AROUND_MEMBER))
        .forecast(|db, args, earlier| foresee(db, args, earlier, AROUND_MEMBER))
        .event("georadiusstore")
        .doc(
            "key member radius M|KM|FT|MI [WITHCOORD] [WITHDIST] [WITHHASH] [COUNT count [ANY]] [ASC|DESC] \
             [STORE key|STOREDIST key]",
            FOUND_OR_STORED,
            "The old form of GEOSEARCH and GEOSEARCHSTORE, for a circle around a member.",
            "GEORADIUSBYMEMBER shops lisbon 300 KM",
        ),
    Command::read("georadius_ro", -6, |db, args, out| {
        search(db, args, out, Form::Radius { by_member: false, may_store: false })
    })
    .doc(
        "key longitude latitude radius M|KM|FT|MI [WITHCOORD] [WITHDIST] [WITHHASH] [COUNT count [ANY]] [ASC|DESC]",
        FOUND,
        "GEORADIUS without the options that store.",
        "GEORADIUS_RO shops -9.1 38.7 25 KM",
    ),
    Command::read("georadiusbymember_ro", -5, |db, args, out| {
        search(db, args, out, Form::Radius { by_member: true, may_store: false })
    })
    .doc(
        "key member radius M|KM|FT|MI [WITHCOORD] [WITHDIST] [WITHHASH] [COUNT count [ANY]] [ASC|DESC]",
        FOUND,
        "GEORADIUSBYMEMBER without the options that store.",
        "GEORADIUSBYMEMBER_RO shops lisbon 300 KM",
    ),
];

/// A member, and its distance in the query's unit.
type Found<'a> = (Scored<'a>, f64);

#[inline(never)]
fn find<'db>(query: &Query<'_, 'db>) -> Vec<Found<'db>> {
    let (Some(zset), Some(area)) = (query.zset, query.area) else { return Vec::new() };
    let (count, mut found) = (query.count.unwrap_or(usize::MAX), Vec::new());
    let enough = if query.any { count } else { usize::MAX };
    let rank = |bits: u64| zset.count_leading(&|(_, score)| score < bits as f64);
    for scores in area.cover(query.centre) {
        let mut ranks = rank(scores.start)..rank(scores.end);
        while !ranks.is_empty() && found.len() < enough {
            // In batches, so that ANY can stop early.
            let end = ranks.end.min(ranks.start + 256);
            zset.visit(ranks.start..end, false, &mut |member| {
                if let Some(metres) = area.reaches(query.centre, Point::from_score(member.1)) {
                    found.push((member, metres / query.unit));
                }
            });
            ranks.start = end;
        }
    }
    found.truncate(enough);
    let Some(descending) = query.descending else { return found };
    let sign = if descending { -1.0 } else { 1.0 };
    let sorted = order(found.len(), &|a, b| (sign * found[a].1).total_cmp(&(sign * found[b].1)));
    sorted.iter().take(count).map(|&at| found[at]).collect()
}

fn collect(db: &Keyspace, query: &Query) -> Zset {
    let mut result = Zset::default();
    for ((name, score), distance) in find(query) {
        result.insert(name, if query.store_distance { distance } else { score }, &db.tuning);
    }
    result
}

#[inline(never)]
fn foresee(db: &Keyspace, args: Args, earlier: u64, form: Form) -> Result<u64> {
    let query = Query::parse(db, args, form)?;
    Ok(query.destination.map_or(0, |_| forecast(&collect(db, &query), earlier)))
}

#[inline(never)]
fn search(db: &mut Keyspace, args: Args, out: &mut Reply, form: Form) -> Result {
    let query = Query::parse(db, args, form)?;
    if let Some(key) = query.destination {
        return store(db, key, collect(db, &query), out);
    }
    let found = find(&query);
    out.array(found.len());
    for ((name, score), distance) in found {
        if query.extras() > 0 {
            out.array(1 + query.extras());
        }
        out.bulk(name);
        if query.with_distance {
            reply_distance(distance, out);
        }
        if query.with_hash {
            out.integer(score as i64);
        }
        if query.with_point {
            reply_point(Point::from_score(score), out);
        }
    }
    Ok(())
}
