// What the servers share.
import { once } from "node:events";
import type { AddressInfo, Server } from "node:net";
import { BrinkError } from "../runtime/error.ts";

/** How long a closed client gets to read its last replies. */
export const LINGER_MS = 2000;

export function withPort(address: string | undefined, port: number | undefined): string {
  return address?.includes(":") ? `[${address}]:${port}` : `${address}:${port}`;
}

export function isLoopback(address: string): boolean {
  return /^(127\.|::1$)/.test(address);
}

/** Resolves to the port that was bound. */
export async function listen(server: Server, port: number, address: string): Promise<number> {
  await once(server.listen(port, address), "listening").catch((cause) => {
    const why = cause.code === "EADDRINUSE" ? "the port is in use" : cause.message;
    throw new BrinkError("LISTEN", `cannot listen on ${withPort(address, port)}: ${why}`, { cause });
  });
  // A failed accept, as when file descriptors run out, costs that one client.
  server.on("error", () => {});
  return (server.address() as AddressInfo).port;
}
