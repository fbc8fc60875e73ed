// The cookie that carries a session's id.
import { parseCookie, type SetCookie, stringifySetCookie } from "cookie";
import { invalid } from "../../runtime/error.ts";
import { flag, known, oneOf, text } from "../../runtime/options.ts";
import type { RequestView } from "../http/view.ts";

export interface CookieOptions {
  /** Default `"session"`. It gets the prefix `__Host-`, or `__Secure-` with a `domain` or `path`. */
  name?: string;
  /** Shares the cookie with this domain's subdomains. Default: this host alone. */
  domain?: string;
  /** Default `"/"`. */
  path?: string;
  /** Default `"lax"`. */
  sameSite?: "lax" | "strict" | "none";
  /** False for a site on plain HTTP, other than localhost. Default true. */
  secure?: boolean;
  /** For a site that is embedded in others. Default false. */
  partitioned?: boolean;
  /** False ends the cookie when the browser closes. Default true: it lasts as long as a session can. */
  persistent?: boolean;
}

/** Ids need no escapes. */
const VERBATIM = { decode: (value: string): string => value };

/** The host, if the request came to this machine by plain HTTP and shows no sign of a proxy. */
function localHost(view: RequestView): string | undefined {
  if (view.header("x-forwarded-for") ?? view.header("x-forwarded-proto") ?? view.header("forwarded"))
    return undefined;
  const { protocol, hostname } = view.url;
  return protocol === "http:" && /^(([a-z\d]+(-+[a-z\d]+)*\.)?localhost|127\.0\.0\.1)$/.test(hostname)
    ? hostname
    : undefined;
}

/**
 * Safari and most test clients drop a `Secure` cookie on http://localhost, so there a plain twin goes with it.
 * The twin names the local host as its domain. So where a proxy only makes a public site look local, browsers
 * refuse the twin, and the id never travels in the clear.
 * @internal
 */
export class SessionCookie {
  readonly #cookie: SetCookie;
  readonly #plainName: string;
  readonly #maxAge: number | undefined;

  constructor(options: CookieOptions, lifetime: number) {
    const {
      name = "session",
      domain,
      path = "/",
      sameSite = "lax",
      secure = true,
      partitioned = false,
      persistent = true,
    } = known("cookie", options, [
      "name",
      "domain",
      "path",
      "sameSite",
      "secure",
      "partitioned",
      "persistent",
    ]);
    if (domain !== undefined) text("cookie.domain", domain);
    if (!text("cookie.path", path).startsWith("/")) throw invalid("cookie.path must start with a slash");
    const prefix = !flag("cookie.secure", secure)
      ? ""
      : domain === undefined && path === "/"
        ? "__Host-"
        : "__Secure-";
    this.#plainName = text("cookie.name", name).replace(/^__(host|secure)-/i, "");
    if (name !== this.#plainName && name !== prefix + this.#plainName) {
      throw invalid("cookie.name has a prefix that does not fit the other options; leave it out");
    }
    this.#maxAge = flag("cookie.persistent", persistent) ? Math.ceil(lifetime / 1000) : undefined;
    this.#cookie = {
      name: prefix + this.#plainName,
      value: "",
      domain,
      path,
      httpOnly: true,
      secure,
      sameSite: oneOf("cookie.sameSite", sameSite, ["lax", "strict", "none"]),
      partitioned: flag("cookie.partitioned", partitioned),
    };
    if (!secure && (partitioned || this.#cookie.sameSite === "none")) {
      throw invalid(
        'browsers need cookie.secure for cookie.partitioned, and for a cookie.sameSite of "none"',
      );
    }
    try {
      stringifySetCookie({ ...this.#cookie, name: this.#plainName });
    } catch (error) {
      throw invalid(`cookie: ${(error as Error).message}`);
    }
  }

  /** The id that the request carries. Of two cookies with one name, the first counts. */
  read(view: RequestView): string | undefined {
    const header = view.header("cookie");
    if (!header?.includes(this.#plainName)) return undefined;
    const cookies = parseCookie(header, VERBATIM);
    const twin = cookies[this.#plainName];
    return cookies[this.#cookie.name] ?? (twin !== undefined && localHost(view) ? twin : undefined);
  }

  /** The values of `Set-Cookie` that give the client `id`, or take its cookie away. */
  write(view: RequestView, id: string | null): string[] {
    const cookie = { ...this.#cookie, value: id ?? "", maxAge: id === null ? 0 : this.#maxAge };
    const domain = cookie.secure ? localHost(view) : undefined;
    if (domain === undefined) return [stringifySetCookie(cookie)];
    const sameSite = cookie.sameSite === "none" ? "lax" : cookie.sameSite;
    const twin = { ...cookie, name: this.#plainName, domain, secure: false, partitioned: false, sameSite };
    return [stringifySetCookie(cookie), stringifySetCookie(twin)];
  }
}
