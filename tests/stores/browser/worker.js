// A Web Worker that opens the store that it is told to, and then runs commands on it.
import { openIndexedDb } from "../../../dist/indexeddb.js";

let db;
addEventListener("message", async ({ data }) => {
  db ??= await openIndexedDb(data.name);
  postMessage(await db.call(...data.command));
});
