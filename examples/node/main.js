// Serves the site on loopback.
import { createServer } from "node:http";
import { getRequestListener } from "@hono/node-server";
import { createApp } from "./app.js";

const HOST = "127.0.0.1";
const DEFAULT_PORT = 3000;

const chosen = process.env.PORT?.trim();
if (chosen && !(/^\d+$/.test(chosen) && Number(chosen) <= 65535)) {
  console.error(`PORT must be a number from 0 to 65535, not "${chosen}".`);
  process.exit(1);
}

const server = createServer(getRequestListener(createApp().fetch));
server.on("listening", () => {
  const { port } = /** @type {import("node:net").AddressInfo} */ (server.address());
  console.log(`The example app is at http://${HOST}:${port}/`);
});
server.on("error", (/** @type {NodeJS.ErrnoException} */ error) => {
  if (error.code === "EADDRINUSE" && !chosen) return server.listen(0, HOST);
  console.error(`Cannot listen (${error.message}). Set PORT to another port.`);
  process.exit(1);
});
server.listen(chosen ? Number(chosen) : DEFAULT_PORT, HOST);
