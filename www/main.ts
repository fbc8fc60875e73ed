// One script is both the page and the JavaScript pane's worker, so the engine is downloaded once.
import "./styles/site.css";

if ("document" in globalThis) void import("./app/page.tsx");
else void import("./script/worker.ts");
