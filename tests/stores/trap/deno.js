import * as brink from "brinkdb";
import { fromKv } from "brinkdb/deno";
import { survive } from "./survive.js";

console.log(JSON.stringify(await survive(brink, fromKv(await Deno.openKv(":memory:")))));
