import process from "node:process";
import { serve } from "@hono/node-server";
import { openFile } from "brinkdb/node";
import { shop } from "./shop.ts";

const { fetch } = shop(await openFile(process.env.DATA ?? "data"));

serve({ fetch, hostname: "127.0.0.1", port: Number(process.env.PORT ?? 3000) }, ({ port }) =>
  console.log(`The shop is at http://127.0.0.1:${port}`),
);
