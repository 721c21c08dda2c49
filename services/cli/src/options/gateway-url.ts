import { UsageError } from "../output/exit.ts";

export const GATEWAY_URL = "The gateway's URL (--url, TOOLYARD_URL)";

/** People paste the URL of one of the gateway's routes, most often the /mcp that it printed. */
const ROUTE = /(\/mcp(\/(servers|profiles)\/[^/]+)?|\/api\/v1)?\/*$/;

/** Returns a gateway's base URL. `setting` names the source of the text, for the error message. */
export function baseUrlOf(text: string, setting: string): string {
  const url = URL.parse(text);
  if (!url || !/^https?:$/.test(url.protocol)) {
    throw new UsageError(`${setting} must be a URL that starts with http:// or https://.`);
  }
  return url.origin + url.pathname.replace(ROUTE, "");
}

/** The URL for an MCP client. It keeps the profile or server, and the query, of one that was pasted. */
export function mcpUrlOf(text: string): string {
  const base = baseUrlOf(text, GATEWAY_URL);
  const { pathname, search } = new URL(text);
  const route = ROUTE.exec(pathname)?.[1];
  return base + (route?.startsWith("/mcp") ? route : "/mcp") + search;
}
