import assert from "node:assert/strict";
import { test } from "node:test";
import { newTab, origin } from "../stores/browser/site.js";
import { launchChromium } from "../support/chromium.js";

const WORKER = `
import { open } from "${origin}/dist/browser.js";
import { feedReplica } from "${origin}/dist/replica.js";
const primary = open();
primary.set("big", "x".repeat(6_000_000));
onmessage = ({ ports: [port] }) => (port ? feedReplica(primary, port) : postMessage(primary.incr("count")));`;

test("a page reads a worker's store synchronously, through a replica", async (t) => {
  const browser = await launchChromium();
  const tab = await newTab(t, browser);
  t.after(() => browser.close());
  const seen = await tab.evaluate(async (source) => {
    const [{ open }, { follow }] = await Promise.all([import("brinkdb"), import("/dist/replica.js")]);
    const script = URL.createObjectURL(new Blob([source], { type: "text/javascript" }));
    const worker = new Worker(script, { type: "module" });
    const replica = follow(open(), () => {
      const { port1, port2 } = new MessageChannel();
      worker.postMessage("follow", [port1]);
      return port2;
    });
    await replica.synced();
    await new Promise((resolve) => Object.assign(worker, { onmessage: resolve }).postMessage("count"));
    await replica.synced();
    return [replica.strlen("big"), replica.get("count")];
  }, WORKER);
  assert.deepEqual(seen, [6_000_000, "1"]);
});
