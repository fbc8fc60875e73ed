// One visit to the example apps for Cloudflare and Deno, which have the same routes.
import assert from "node:assert/strict";

const LIMIT = 30;
const BROWSER = "Mozilla/5.0 (X11; Linux x86_64; rv:140.0) Gecko/20100101 Firefox/140.0";
const PAGE = { "User-Agent": BROWSER, Accept: "text/html" };

/** Requests go to each of `sends` in turn, with the headers `always`. `restart` is called while logged in. */
export async function tour(sends, always, restart) {
  let [sent, cookie] = [0, ""];
  async function send(path, { headers, ...init } = {}) {
    const options = { ...init, redirect: "manual", headers: { ...always, ...headers, Cookie: cookie } };
    const response = await sends[sent++ % sends.length](path, options);
    cookie = response.headers.getSetCookie()[0]?.split(";")[0] ?? cookie;
    return { status: response.status, headers: response.headers, text: await response.text() };
  }
  const post = (path, body, site = "same-origin") =>
    send(path, {
      method: "POST",
      body,
      headers: { "Sec-Fetch-Site": site, "Content-Type": "application/x-www-form-urlencoded" },
    });

  assert.equal((await send("/stats")).status, 403);
  assert.equal((await post("/login", "user=eve", "cross-site")).status, 403);
  assert.equal((await post("/login", "user=<ada>")).status, 303);
  assert.match((await send("/", { headers: PAGE })).text, /Hello, &(lt|#60);ada.*26 requests left/s);
  assert.match((await send("/", { headers: PAGE })).text, /25 requests left/);

  // Views are counted after their responses.
  for (
    let pause = 10;
    (await send("/stats?csv=pages")).text !== 'path,views,visitors\r\n"/",2,1\r\n';
    pause *= 2
  ) {
    assert.ok(pause < 10_000, "the two views were never counted");
    await new Promise((resolve) => setTimeout(resolve, pause));
  }
  await restart?.();
  for (const _ of sends) assert.match((await send("/stats?csv=pages")).text, /"\/",2,1/);

  const old = cookie;
  await post("/logout");
  cookie = old;
  assert.match((await send("/")).text, /Hello, guest/);

  const left = LIMIT - sent;
  const burst = await Promise.all(Array.from({ length: 40 }, () => send("/")));
  const denied = burst.filter(({ status }) => status !== 200);
  assert.equal(denied.length, 40 - left);
  assert.ok(denied.every(({ status, headers }) => status === 429 && headers.get("Retry-After") > 0));
}
