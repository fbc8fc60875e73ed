#!/usr/bin/env node
// The program `brinkdb`, for Node, Deno and Bun.
import process from "node:process";
import { main } from "../cli/main.ts";

// A reader that has seen enough, such as `head`, is no error.
process.stdout.on("error", (error: NodeJS.ErrnoException) => {
  if (error.code !== "EPIPE") throw error;
  process.exit();
});

void main(process.argv.slice(2)).then((status) => {
  process.exitCode = status;
});
