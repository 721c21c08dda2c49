import type { CookieJar } from "tough-cookie";
import type { ConnectionUse } from "../transport/transport.ts";

const MAX_COOKIES = 50;
const MAX_COOKIE_LENGTH = 4096;

/** The cookies of one connection, such as a load balancer's, which keeps a session on one machine. */
export class Cookies {
  readonly #connection: ConnectionUse;
  readonly #names = new Set<string>();
  #jar: CookieJar | undefined;

  /** Keeps none. */
  static readonly none = new Cookies({ isShared: true, use: "calls" });

  constructor(connection: ConnectionUse) {
    this.#connection = connection;
  }

  /** The `Cookie` header for a request, with the entry's own cookies first. */
  headerFor(url: URL, configured: string | undefined): string | undefined {
    return [configured, this.#jar?.getCookieStringSync(url.href)].filter(Boolean).join("; ") || undefined;
  }

  async accept(url: URL, header: string | string[]): Promise<void> {
    // A cookie that one person's call was given must not go out with another's.
    if (this.#connection.isShared && this.#connection.use === "calls") return;
    const { Cookie, CookieJar } = await import("tough-cookie");
    this.#jar ??= new CookieJar();
    for (const text of [header].flat()) {
      const cookie = text.length <= MAX_COOKIE_LENGTH ? Cookie.parse(text) : undefined;
      const name = `${cookie?.key} ${cookie?.path ?? url.pathname}`;
      if (!cookie || (!this.#names.has(name) && this.#names.size >= MAX_COOKIES)) continue;
      this.#names.add(name);
      this.#jar.setCookieSync(cookie, url.href, { ignoreError: true });
    }
  }
}
