/** A Worker that runs `actions[path](...body)` and answers with the result. */
export function serving(actions) {
  return {
    async fetch(request) {
      try {
        const action = actions[decodeURIComponent(new URL(request.url).pathname.slice(1))];
        return Response.json((await action(...(await request.json()))) ?? null);
      } catch (error) {
        return new Response(`${error.code ?? ""} ${error.stack}`, { status: 500 });
      }
    },
  };
}

/** Counts the rows that an object writes, as Cloudflare bills them, and refuses one that Cloudflare would. */
export function meter({ storage: { sql } }) {
  const counts = { rows: 0 };
  const exec = sql.exec.bind(sql);
  sql.exec = (query, ...bindings) => {
    if (bindings.some((value) => value?.byteLength > 2_000_000)) throw new Error("SQLITE_TOOBIG");
    if (counts.failing && /^INSERT/.test(query)) throw new Error("SQLITE_FULL");
    const cursor = exec(query, ...bindings);
    const rows = [...cursor.raw()];
    counts.rows += cursor.rowsWritten;
    return { raw: () => rows };
  };
  return counts;
}
