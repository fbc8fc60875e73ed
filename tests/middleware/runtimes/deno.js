import { appFor } from "./app.js";

Deno.serve(
  { hostname: "127.0.0.1", port: 0 },
  appFor((request) => {
    const { socket, response } = Deno.upgradeWebSocket(request);
    socket.onopen = () => socket.send("hello");
    return response;
  }),
);
