import { shellWord } from "@toolyard/config";

export type Definition =
  | { command: string; args: string[]; env?: Record<string, string>; cwd?: string }
  | { url: string; type?: "sse"; headers?: Record<string, string> };

export interface Variable {
  name: string;
  description?: string;
}

/** One way to run a server. */
export interface RegistryEntry {
  /** The server's name in its source. Each way after the first has a suffix, such as `#docker`. */
  id: string;
  /** A suggestion for its name in `mcp.json`. */
  name: string;
  description: string;
  source: "bundled" | "registry";
  definition: Definition;
  summary: string;
  /** Those that must be set. */
  variables: Variable[];
}

/** A server of the registry's that has no entry. */
export interface LeftOut {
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
