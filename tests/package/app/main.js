import * as brinkdb from "brinkdb";
import { setUp } from "./jobs.js";

// The store stays open and holds keys that expire hours from now. The process must exit all the same.
console.log(JSON.stringify(await setUp(brinkdb).runJobs()));
