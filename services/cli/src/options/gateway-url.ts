import { UsageError } from "../output/exit.ts";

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
