import type { Node } from "jsonc-parser";
import { parseJson } from "./parse-json.ts";

/** Whether the file is TOML by its name or, with no telling name, by a table's header. */
export function isToml(text: string, file: string): boolean {
  if (/\.(?:toml|jsonc?)$/i.test(file)) return /\.toml$/i.test(file);
  return /^\s{0,40}\[{1,2} *"?mcp_servers\b/m.test(text);
}

/** Parses a client's config. The TOML parser is loaded only for a file that needs it. */
export async function parseConfig(text: string, file: string): Promise<Node | undefined> {
  return isToml(text, file) ? (await import("./parse-toml.ts")).parseToml(text, file) : parseJson(text, file);
}
