//! Prints the command table, and the limits that options are checked against, as JSON.

use brinkdb::base::limits;
use brinkdb::commands::Effect;
use brinkdb::engine::CommandTable;
use serde_json::json;

fn main() {
    let table = CommandTable::default();
    let commands = table.rows().iter().map(|row| {
        let doc = row.spec.doc;
        json!({
            "name": row.spec.name,
            "group": row.group,
            "arity": row.spec.arity,
            "writes": !matches!(row.spec.effect, Effect::None | Effect::Read),
            "blocking": row.spec.blocking,
            "keyed": row.spec.keys.first != 0 || row.spec.has_movable_keys(),
            "syntax": doc.syntax,
            "returns": doc.returns,
            "summary": doc.summary,
            "example": doc.example,
        })
    });
    let constants = json!({
        "BY_NAME": brinkdb::protocol::frame::BY_NAME,
        "HANDLE_LENGTH": brinkdb::patterns::session::HANDLE_LEN,
        "MAX_LIMITS": limits::MAX_LIMITS,
        "MAX_LOG_LIMIT": limits::MAX_LOG_LIMIT,
        "MAX_QUOTA_AREA": limits::MAX_QUOTA_AREA,
        "JOBS_PER_STEP": limits::JOBS_PER_STEP,
        "MAX_PRIORITY": limits::MAX_PRIORITY,
        "MAX_CACHE_BATCH": limits::MAX_CACHE_BATCH,
        "MAX_CACHE_TAGS": limits::MAX_CACHE_TAGS,
        "MAX_SPAN": limits::MAX_SPAN,
        "MAX_STOCK": limits::MAX_STOCK,
        "MAX_HOLD": limits::MAX_HOLD,
        "MAX_RETENTION": limits::MAX_RETENTION,
        "MAX_DAY_ROWS": limits::MAX_DAY_ROWS,
    });
    println!("{}", json!({ "commands": commands.collect::<Vec<_>>(), "constants": constants }));
}
