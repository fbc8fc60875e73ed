import * as brinkdb from "brinkdb";
import { setUp } from "./jobs.js";

document.querySelector("output").textContent = JSON.stringify(await setUp(brinkdb).runJobs());
