import { html } from "hono/html";

export const MAX_NAME_LENGTH = 60;

export const PAGES = new Map([
  ["/", "Home"],
  ["/pricing", "Pricing"],
  ["/blog", "Blog"],
  ["/limited", "Limited"],
]);

/**
 * @typedef {object} View
 * @property {string} path
 * @property {string | null} user
 * @property {string | undefined} notice
 * @property {number} sessionCount
 * @property {{ limit: number, remaining: number, retryAfterMs: number }} limit
 * @property {boolean} refused
 * @property {{ views: number, visitors: number }} total
 * @property {{ name: string, views: number, visitors: number }[]} top
 */

/**
 * @param {number} count
 * @param {string} noun
 */
const counted = (count, noun) => `${count} ${noun}${count === 1 ? "" : "s"}`;

/** @param {View} view */
function session({ user, notice, sessionCount }) {
  if (!user) {
    return html`${notice && html`<p class="refused" role="alert">${notice}</p>`}
      <p>Any name will do; there is no password. The session ends after 30 idle minutes.</p>
      <form method="post" action="/login">
        <label for="name">Your name</label>
        <input id="name" name="name" required pattern=".*\\S.*" maxlength="${MAX_NAME_LENGTH}" autocomplete="off">
        <button>Log in</button>
      </form>`;
  }
  return html`<p class="figure">Hello, <bdi>${user}</bdi></p>
    <p>You have ${counted(sessionCount, "session")}. Log in from a private window to start another.</p>
    <form method="post" action="/logout"><button>Log out</button></form>`;
}

/** @param {View} view */
function rateLimit({ limit: { limit, remaining, retryAfterMs }, refused }) {
  const slots = Array.from(
    { length: limit },
    (_, slot) => html`<i class="${slot < remaining ? "free" : "used"}"></i>`,
  );
  const state = refused
    ? html`<p class="figure refused" role="alert">Too many requests</p>
        <p>That was a 429. Try again in ${counted(Math.ceil(retryAfterMs / 1000), "second")}.</p>`
    : html`<p class="figure">${remaining} of ${limit} left</p>
        <p>One page allows ${limit} visits in any 30 seconds.</p>`;
  return html`${state}
    <div class="slots" aria-hidden="true">${slots}</div>
    <a class="button" href="/limited">Visit the limited page</a>`;
}

/** @param {View} view */
function pageViews({ total, top }) {
  const rows = top.map(
    ({ name, views, visitors }) =>
      html`<tr><th scope="row">${name}</th><td>${views}</td><td>${visitors}</td></tr>`,
  );
  return html`<p class="figure">${counted(total.views, "view")}, ${counted(total.visitors, "visitor")}</p>
    <p>In the last seven days, before this page was sent. Bots, curl and headless browsers do not count.</p>
    <table ${top.length === 0 && "hidden"}>
      <thead><tr><th scope="col">Page</th><th scope="col">Views</th><th scope="col">Visitors</th></tr></thead>
      <tbody>${rows}</tbody>
    </table>
    <a class="button" href="/stats">Open the dashboard</a>`;
}

/**
 * @param {string} id
 * @param {string} title
 * @param {unknown} content
 * @param {string} code
 */
function card(id, title, content, code) {
  return html`<section id="${id}"><h2>${title}</h2>${content}<pre><code>${code}</code></pre></section>`;
}

/** @param {View} view */
export function renderPage(view) {
  const links = [...PAGES].map(
    ([path, title]) =>
      html`<a href="${path}" aria-current="${path === view.path ? "page" : "false"}">${title}</a>`,
  );
  return html`<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>${PAGES.get(view.path)} · Brink</title>
<link rel="stylesheet" href="/style.css">
<header><strong>Brink</strong><nav>${links}</nav></header>
<main>
  <h1>Log in, get limited, see the counts</h1>
  <p class="lead">Sessions, a rate limit and page views, from one store inside this server's process.
    The pages above are all alike, and are there to be counted.</p>
  <div class="cards">
    ${card("session", "Session", session(view), "app.use(session(logins));\nawait c.var.session.login(user);")}
    ${card("limit", "Rate limit", rateLimit(view), 'app.use("/limited",\n  rateLimit(limiter));')}
    ${card("views", "Page views", pageViews(view), 'app.use(pageViews(site));\napp.get("/stats",\n  dashboard(site, { authorize }));')}
  </div>
</main>
<footer>The store is in memory, so a restart empties it. The code is in <code>examples/node/app.js</code>.</footer>
</html>`;
}
