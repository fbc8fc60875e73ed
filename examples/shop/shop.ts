// The whole shop. It takes any store, and does not know where it runs.
import { analytics, cache, inventory, rateLimiter, type Store, sessions } from "brinkdb";
import { dashboard, pageViews, rateLimit, type SessionEnv, session } from "brinkdb/hono";
import { Hono } from "hono";
import { html } from "hono/html";

interface Product {
  id: string;
  name: string;
  stock: number;
}

/** Stands for a slow database. */
async function loadProducts(): Promise<Product[]> {
  return [
    { id: "mug", name: "Enamel mug", stock: 3 },
    { id: "tea", name: "Green tea", stock: 100 },
  ];
}

export function shop(store: Store): Hono<SessionEnv> {
  const site = analytics(store);
  const calls = rateLimiter(store, { name: "api", limit: 10, window: "1m" });
  const catalogue = cache<Product[]>(store, { name: "catalogue", ttl: "1m" });
  const sale = inventory(store, { name: "sale", hold: "5m", perBuyer: 1 });
  const products = () => catalogue.getOrLoad("all", loadProducts);

  const app = new Hono<SessionEnv>();
  app.use(session(sessions(store)), pageViews(site));
  app.use("/api/*", rateLimit(calls, { key: (c, addressKey) => c.var.session.user ?? addressKey() }));

  app.get("/api/products", async (c) => c.json(await products()));
  app.get("/stats", dashboard(site, { authorize: (c) => c.var.session.user === "admin" }));

  app.get("/", async (c) => {
    const { session } = c.var;
    const offers = (await products()).map(
      ({ id, name }) => html`<form method="post" action="/buy/${id}"><button>Buy ${name}</button></form>`,
    );
    const login = html`<form method="post" action="/login">
      <label>Name <input name="user" required></label> <button>Log in</button>
    </form>`;
    return c.html(html`<!doctype html><html lang="en"><title>Shop</title>
      <h1>Hello, ${session.user ?? "guest"}</h1>
      <p role="status">${await session.takeFlash<string>("note")}</p>
      ${session.user === null ? login : offers}</html>`);
  });

  app.post("/login", async (c) => {
    const { user } = await c.req.parseBody();
    if (typeof user !== "string" || user.trim() === "") return c.text("Give a name", 400);
    await c.var.session.login(user.trim()); // A real shop checks a password first.
    return c.redirect("/", 303);
  });

  app.post("/buy/:id", async (c) => {
    const { session } = c.var;
    if (session.user === null) return c.text("Log in first", 401);
    const product = (await products()).find(({ id }) => id === c.req.param("id"));
    if (!product) return c.notFound();
    // This sets the total, sold ones included, so repeating it changes nothing.
    await sale.stock(product.id, product.stock);
    const hold = await sale.reserve(product.id, session.user);
    // A real shop authorises the payment here.
    const outcome = !hold.ok
      ? hold.reason
      : (await sale.confirm(product.id, hold.id))
        ? "bought"
        : "too late";
    await session.flash("note", `${product.name}: ${outcome}`);
    return c.redirect("/", 303);
  });

  return app;
}
