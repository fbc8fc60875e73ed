import * as brink from "brinkdb";
import { openIndexedDb } from "brinkdb/browser";
import { inMemory, onStore } from "./jobs.js";

globalThis.measure = async () => [
  ...(await onStore("IndexedDB", await openIndexedDb("bench"), brink)),
  ...(await inMemory("Chromium", brink, { limiter: true })),
];
