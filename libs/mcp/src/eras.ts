import type { JsonObject } from "@toolyard/base";

/** Legacy is 2024-11-05 to 2025-11-25, with `initialize` and sessions. Modern is stateless. */
export type Era = "legacy" | "modern";

export const MODERN_VERSION = "2026-07-28";
export const LATEST_LEGACY_VERSION = "2025-11-25";
export const LEGACY_VERSIONS = [LATEST_LEGACY_VERSION, "2025-06-18", "2025-03-26", "2024-11-05"];

/** The `_meta` keys that describe one hop of an exchange, and so are never relayed. */
export const Meta = {
  version: "io.modelcontextprotocol/protocolVersion",
  clientInfo: "io.modelcontextprotocol/clientInfo",
  capabilities: "io.modelcontextprotocol/clientCapabilities",
  logLevel: "io.modelcontextprotocol/logLevel",
  serverInfo: "io.modelcontextprotocol/serverInfo",
  subscription: "io.modelcontextprotocol/subscriptionId",
  /** Marks progress that is the gateway's own. It holds the id of the approval that is awaited, if one is. */
  waiting: "toolyard/waiting",
} as const;

const HOP_KEYS: string[] = Object.values(Meta);

/** Removes those `_meta` keys from a request's params or from a result. */
export function withoutHop(body: JsonObject): JsonObject {
  const { _meta, ...rest } = body;
  if (typeof _meta !== "object" || _meta === null) return body;
  const entries = Object.entries(_meta);
  const relayed = entries.filter(([key]) => !HOP_KEYS.includes(key));
  if (relayed.length === entries.length) return body;
  return relayed.length === 0 ? rest : { ...rest, _meta: Object.fromEntries(relayed) };
}

export const LIST_KINDS = ["tools", "prompts", "resources"] as const;
export type ListKind = (typeof LIST_KINDS)[number];

export interface Implementation {
  name: string;
  version: string;
}
