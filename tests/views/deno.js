// Two servers on one Deno KV database. Prints the dashboard's CSV once both have counted a view.
import { analytics } from "brinkdb";
import { fromKv } from "brinkdb/deno";
import { dashboard, pageViews } from "brinkdb/http";

const kv = await Deno.openKv(":memory:");
const page = () => new Response("<p>Hello", { headers: { "content-type": "text/html" } });

async function visitNewServer() {
  const handler = pageViews(analytics(fromKv(kv)))(page);
  const server = Deno.serve({ hostname: "127.0.0.1", port: 0, onListen() {} }, handler);
  await (
    await fetch(`http://127.0.0.1:${server.addr.port}/`, { headers: { "user-agent": Deno.args[0] } })
  ).text();
  await server.shutdown();
}

await Promise.all([visitNewServer(), visitNewServer()]);
const stats = dashboard(analytics(fromKv(kv)), { authorize: () => true });
let csv = "";
while (!csv.includes('"/",2')) csv = await (await stats(new Request("http://localhost/?csv=pages"))).text();
console.log(csv.trim());
