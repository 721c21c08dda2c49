import type { IncomingHttpHeaders, OutgoingHttpHeaders } from "node:http";
import { unescape as percentDecode } from "node:querystring";
import { Failure } from "@toolyard/base";
import { isSecretName } from "@toolyard/config";

/** Hop-by-hop headers, headers that say where a request came from, and the hub's own headers for a node. */
const DROPPED_REQUEST_HEADERS =
  /^(?:host|connection|keep-alive|te|trailer|transfer-encoding|upgrade|expect|http2-settings|origin|referer|via|forwarded|(?:proxy|x-forwarded|x-original|x-rewrite|x-envoy|cf|toolyard)-.*|.*-ip)$/;

/** This is an allow-list, since many headers act on the whole origin: Set-Cookie, Alt-Svc and more. */
const ALLOWED_RESPONSE_HEADERS =
  /^(?:content-(?:type|length|encoding|language|range|disposition)|accept-ranges|etag|last-modified|allow|retry-after|mcp-.*)$/;

const SANDBOX_HEADERS = {
  "content-security-policy": "sandbox; default-src 'none'; style-src 'unsafe-inline'; frame-ancestors 'none'",
  "x-content-type-options": "nosniff",
  "cross-origin-resource-policy": "same-origin",
  "referrer-policy": "no-referrer",
  "cache-control": "no-store, no-transform",
  "x-accel-buffering": "no",
};

/** Splits a request's target, as it was sent, into the path under the mount and the query. */
export function pathUnderNode(target: string, id: string): { path: string; query: string } {
  const [, mount, path = "", query = ""] = /^\/node\/([^/?]*)([^?]*)(.*)$/s.exec(target) ?? [];
  const decoded = percentDecode(path);
  // Servers differ in how often they decode a path, and in what they take for a separator.
  const climbs = decoded.split(/[/\\]/).some((segment) => /^\.{1,2}(?:$|[;\s\0?#])/.test(segment));
  if (mount !== id || climbs || /%(?:2e|2f|5c|25)/i.test(decoded)) {
    throw new Failure("invalid", "A path under a node has no . or .. in it, however they are written.");
  }
  return { path: path || "/", query };
}

export function headersForNode(headers: IncomingHttpHeaders): IncomingHttpHeaders {
  const ofThisHop = (headers.connection ?? "").toLowerCase().split(/\s*,\s*/);
  const isSentOn = (name: string): boolean =>
    name === "idempotency-key" ||
    !(
      DROPPED_REQUEST_HEADERS.test(name.replaceAll("_", "-")) ||
      isSecretName(name) ||
      ofThisHop.includes(name)
    );
  return Object.fromEntries(Object.entries(headers).filter(([name]) => isSentOn(name)));
}

/** `asked` is the URL that the node answered, under its `base`. Callers reach that base at `mount`. */
export function headersForCaller(
  headers: IncomingHttpHeaders,
  { asked, base, mount }: { asked: string; base: string; mount: string },
): OutgoingHttpHeaders {
  const allowed = Object.fromEntries(
    Object.entries(headers).filter(([name]) => ALLOWED_RESPONSE_HEADERS.test(name)),
  );
  const to = headers.location && URL.parse(String(headers.location), asked)?.href;
  const root = new URL(`${base}/`).href;
  const location = to?.startsWith(root) ? `${mount}/${to.slice(root.length)}` : to;
  return { ...allowed, ...(location && { location }), ...SANDBOX_HEADERS };
}
