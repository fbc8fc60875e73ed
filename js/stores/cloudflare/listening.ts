// The Worker's end of a subscription: a WebSocket, which is opened again if the object restarts.
import { sleep } from "../../runtime/timers.ts";
import type { Hearing } from "../backend.ts";
import type { Pass } from "../shards/layout.ts";
import type { Batches } from "./batches.ts";
import { type Failure, type Socket, type Stub, SUBSCRIBED, unlessFailed } from "./protocol.ts";
import type { Remote } from "./remote.ts";

/** Calls made together with the end of a subscription wait no longer for the object to learn of it. */
const LEAVE_MS = 1000;

interface Line {
  socket: Socket;
  /** With the reason, if the object gave one. */
  ended: Promise<Failure | undefined>;
}

async function dial(stub: Stub, request: Uint8Array, hearing: Hearing, pass?: Pass): Promise<Line | Failure> {
  const headers = {
    Upgrade: "websocket",
    "Brink-Subscribe": `${request.length}`,
    "Brink-Shards": `${pass && "shards" in pass ? pass.shards : 1}`,
  };
  const { webSocket: socket } = await stub.fetch("https://brink.invalid/", { headers });
  if (!socket) throw new Error("it refused the subscription's WebSocket");
  return new Promise((resolve, reject) => {
    const ended = new Promise<Failure | undefined>((end) => {
      socket.addEventListener("message", ({ data }) => {
        if (typeof data !== "string") return hearing.hear(new Uint8Array(data));
        if (data === SUBSCRIBED) return resolve({ socket, ended });
        const failure: Failure = JSON.parse(data);
        resolve(failure);
        end(failure);
      });
      for (const event of ["close", "error"]) {
        socket.addEventListener(event, () => {
          reject(Object.assign(new Error("the subscription's WebSocket closed"), { retryable: true }));
          end(undefined);
        });
      }
    });
    socket.binaryType = "arraybuffer";
    socket.accept();
    socket.send(request as Uint8Array<ArrayBuffer>);
  });
}

function hangUp({ socket }: Line): void {
  try {
    socket.close(1000);
  } catch {
    // It is closed already.
  }
}

export async function subscribe(
  remote: Remote,
  batches: Batches,
  request: Uint8Array,
  hearing: Hearing,
): Promise<() => void> {
  let stopped = false;
  const open = (): Promise<Line> => remote.enter<Line>((stub, _, pass) => dial(stub, request, hearing, pass));
  const isOver = (): boolean => stopped || remote.isClosed;
  let line = await batches.step(open);
  // Only this request touches the socket, whichever one stops the subscription.
  let interrupt = (): void => {};
  const listening = (async (): Promise<void> => {
    while (!isOver()) {
      const outcome = new Promise<Failure | undefined>((resolve) => {
        interrupt = () => resolve(undefined);
        line.ended.then(resolve);
      });
      unlessFailed(await remote.whileOpen(outcome));
      if (isOver()) break;
      hangUp(line);
      line = await open();
    }
    hangUp(line);
    await line.ended;
  })().catch((error) => hearing.fail(error));
  return () => {
    if (isOver()) return;
    stopped = true;
    interrupt();
    void batches.step(() => sleep(LEAVE_MS, undefined, listening));
  };
}
