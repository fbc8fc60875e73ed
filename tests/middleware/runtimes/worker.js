import { appFor } from "./app.js";

export default {
  fetch: appFor(() => {
    const [client, server] = Object.values(new WebSocketPair());
    server.accept();
    server.send("hello");
    return new Response(null, { status: 101, webSocket: client });
  }),
};
