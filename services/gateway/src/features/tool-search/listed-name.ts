import { type Catalog, fullNameOf } from "@toolyard/catalog";
import { SERVER_NAME } from "@toolyard/clients";

/** What clients put before a server's tools. Nothing else is removed, or a mistyped name could reach another tool. */
const CLIENT_PREFIX = new RegExp(`^(?:mcp__[\\w-]+?(?:__|\\.)|mcp_[^_]+_|${SERVER_NAME}(?:__?|[.:/]))`);

/** A model may write a tool's name as its client shows names, with a prefix or shortened. */
export function listedNameOf(catalog: Catalog, written: string): string {
  const candidates = [written, written.replace(CLIENT_PREFIX, "")].map((name) => fullNameOf(catalog, name));
  return candidates.find((name) => catalog.tools.has(name)) ?? written;
}
