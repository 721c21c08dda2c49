import { readFile } from "node:fs/promises";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { serveStatic } from "@hono/node-server/serve-static";
import { Failure } from "@toolyard/base";
import { Hono, type MiddlewareHandler } from "hono";
import { compress } from "hono/compress";
import { html } from "hono/html";
import type { OidcProvider } from "../../core/identity/oidc-provider.ts";
import type { Feature } from "../../inbound/feature.ts";
import type { AppEnv } from "../../inbound/http/context.ts";

const BASE_PLACEHOLDER = "<!-- The gateway says here where it is. -->";

const HEADERS = {
  // The component library sets styles inline.
  "content-security-policy":
    "default-src 'none'; script-src 'self'; style-src 'self' 'unsafe-inline'; img-src 'self' data:; media-src data:; connect-src 'self'; frame-src 'self'; base-uri 'self'; form-action 'none'; frame-ancestors 'none'",
  "referrer-policy": "same-origin",
  "x-content-type-options": "nosniff",
  "cache-control": "no-store",
};

/** A `srcdoc` frame would inherit the console's policy, under which no inline script runs. */
const FRAME = `<!doctype html><script>addEventListener("message", ({ source, data }) => {
  if (source !== parent) return;
  document.open();
  document.write(data);
  document.close();
});</script>`;

const FRAME_HEADERS = {
  "content-security-policy":
    "sandbox allow-scripts; default-src 'none'; script-src 'unsafe-inline' 'unsafe-eval'; style-src 'unsafe-inline'; img-src data: blob:; media-src data: blob:; font-src data:; form-action 'none'; frame-ancestors 'self'",
  "referrer-policy": "no-referrer",
};

/** The build puts the console beside the folder of the bundle's chunks, and this file ends up in a chunk. */
const FOLDER = fileURLToPath(new URL("../console", import.meta.url));

/** Serves the console's static files. They hold no user's data, so they need no token. */
export function createConsole({ provider }: { provider?: OidcProvider }): Feature {
  const hasProvider = provider?.signsInBrowsers;
  let serveAsset: MiddlewareHandler | undefined;
  const publicRoutes = new Hono<AppEnv>()
    .get("/", async (c) => {
      const root = `${new URL(c.var.baseUrl ?? c.req.url).pathname.replace(/\/$/, "")}/`;
      const tags = await html`<base href="${root}">${hasProvider && html`<meta name="identity-provider">`}`;
      const page = await readFile(join(FOLDER, "index.html"), "utf8");
      return c.html(
        page.replace(BASE_PLACEHOLDER, () => tags.toString()),
        200,
        HEADERS,
      );
    })
    .get("/frame", (c) => c.html(FRAME, 200, FRAME_HEADERS))
    .get("/assets/:file", compress(), async (c) => {
      serveAsset ??= serveStatic({ root: FOLDER });
      const found = await serveAsset(c, async () => {});
      if (!found) throw new Failure("not_found", "The console has no such file. Load the page again.");
      // A file's name holds a digest of its content.
      found.headers.set("cache-control", "public, max-age=31536000, immutable");
      return found;
    });
  return { publicRoutes };
}
