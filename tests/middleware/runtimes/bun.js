import { appFor } from "./app.js";

const { url } = Bun.serve({
  hostname: "127.0.0.1",
  port: 0,
  fetch: appFor((request, server) => void server.upgrade(request)),
  websocket: { open: (socket) => socket.send("hello"), message() {} },
});
console.log(url.href);
