// Picks the rows with the most views.
import { nextTurn } from "../../runtime/timers.ts";

/** Rows compared between two turns of the event loop. */
const ROWS_PER_TURN = 8192;

interface Row {
  name: string;
  views: number;
}

/** Most views first; ties in the order of their names' UTF-16 code units. */
export function order(a: Row, b: Row): number {
  return b.views - a.views || (a.name < b.name ? -1 : 1);
}

/** The names of the first `limit` rows. It never holds or sorts many more than that. */
export async function leaders(totals: ReadonlyMap<string, number>, limit: number): Promise<string[]> {
  let best: Row[] = [];
  let toBeat: Row | undefined;
  let work = 0;
  for (const [name, views] of totals) {
    const row = { name, views };
    if (toBeat === undefined || order(row, toBeat) < 0) best.push(row);
    if (best.length === 2 * limit) {
      best = best.sort(order).slice(0, limit);
      toBeat = best.at(-1);
      work += 8 * limit;
    }
    if (++work >= ROWS_PER_TURN) {
      work = 0;
      await nextTurn();
    }
  }
  return best
    .sort(order)
    .slice(0, limit)
    .map(({ name }) => name);
}
