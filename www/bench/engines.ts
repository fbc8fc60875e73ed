// Other builds of the engine. Each is fetched once and kept as a blob, so a worker can import it with no request.
import { open } from "brinkdb";
import type { Open } from "./bench.ts";

export interface Engine {
  readonly open: Open;
  /** For a build that the site's script does not hold: its name, and where to import it from. */
  readonly source?: { name: string; url: string };
}

const urls = new Map<string, string>();

async function download(name: string): Promise<string> {
  const response = await fetch(`engine-${name}.js`);
  if (!response.ok) throw new Error(`engine-${name}.js could not be fetched (${response.status})`);
  return URL.createObjectURL(new Blob([await response.blob()], { type: "text/javascript" }));
}

export async function engineOf(name: string | undefined): Promise<Engine> {
  if (name === undefined) return { open };
  const url = urls.get(name) ?? (await download(name));
  urls.set(name, url);
  return { open: (await import(url)).open, source: { name, url } };
}
