import { type ServerDefinition, shellWord } from "@toolyard/config";

export type Definition = ServerDefinition;

export interface Variable {
  name: string;
  description?: string;
}

/** One way to run a server. */
export interface RegistryEntry {
  /** The server's name in its source. Each entry after a server's first has a suffix, such as `#docker`. */
  id: string;
  /** A suggestion for its name in `mcp.json`. */
  name: string;
  description: string;
  source: "bundled" | "registry";
  definition: Definition;
  summary: string;
  /** The variables that must be set. */
  variables: Variable[];
}

/** A server in the registry that Toolyard cannot run. */
export interface SkippedServer {
  id: string;
  reason: string;
}

export function serverIdOf(id: string): string {
  return id.replace(/#.*/s, "");
}

export function summaryOf(definition: Definition): string {
  if ("url" in definition) return definition.url;
  const words = [definition.command, ...definition.args];
  return words.map((word) => (/^[\w@/:=,+.-]+$/.test(word) ? word : shellWord(word))).join(" ");
}
