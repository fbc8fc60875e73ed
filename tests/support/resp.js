// A small RESP client that keeps every distinction of the wire. Strings are Latin-1: one character a byte.
//
// A reply is a string (bulk), a bigint (integer), null, an array, or an object with one property that names
// its type: status, error, nilArray, and from RESP3 map, set, push, double, boolean, big and verbatim.
import { once } from "node:events";
import { connect } from "node:net";

export function encode(words) {
  return `*${words.length}\r\n${words.map((word) => `$${word.length}\r\n${word}\r\n`).join("")}`;
}

/** Yields whenever it needs more of `input.text`, and returns one reply. */
function* parse(input) {
  while (!input.text.includes("\r\n")) yield;
  const end = input.text.indexOf("\r\n");
  const [type, line] = [input.text[0], input.text.slice(1, end)];
  input.text = input.text.slice(end + 2);
  const size = Number(line);
  switch (type) {
    case "+":
      return { status: line };
    case "-":
      return { error: line };
    case ":":
      return BigInt(line);
    case "_":
      return null;
    case ",":
      return { double: line };
    case "#":
      return { boolean: line === "t" };
    case "(":
      return { big: line };
    case "$":
    case "=": {
      if (size < 0) return null;
      while (input.text.length < size + 2) yield;
      const text = input.text.slice(0, size);
      input.text = input.text.slice(size + 2);
      return type === "$" ? text : { verbatim: text };
    }
    case "*":
    case "%":
    case "~":
    case ">": {
      if (size < 0) return { nilArray: true };
      const items = [];
      while (items.length < (type === "%" ? 2 * size : size)) items.push(yield* parse(input));
      return type === "*" ? items : { [{ "%": "map", "~": "set", ">": "push" }[type]]: items };
    }
    default:
      throw new Error(`not RESP: ${JSON.stringify(type + line)}`);
  }
}

/**
 * `send(commands)` pipelines lists of words, and resolves to their replies; `call(...words)` does so for one.
 * `post(...commands)` only writes, `receive()` only reads, and `rest()` reads all up to the close, as text.
 */
export async function connectResp({ host, port }) {
  const socket = connect({ host, port, noDelay: true }).setEncoding("latin1");
  await once(socket, "connect");
  const chunks = socket[Symbol.asyncIterator]();
  const input = { text: "" };

  async function receive() {
    const parser = parse(input);
    for (;;) {
      const { done, value } = parser.next();
      if (done) return value;
      const chunk = await chunks.next();
      if (chunk.done) throw new Error("the server closed the connection");
      input.text += chunk.value;
    }
  }

  async function rest() {
    for await (const chunk of chunks) input.text += chunk;
    return input.text;
  }

  const post = (...commands) => void socket.write(commands.map(encode).join(""), "latin1");
  async function send(commands) {
    post(...commands);
    const replies = [];
    while (replies.length < commands.length) replies.push(await receive());
    return replies;
  }

  const call = async (...words) => (await send([words]))[0];
  return { socket, send, call, post, receive, rest, close: () => socket.destroy() };
}
