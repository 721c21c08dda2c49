import { hash } from "node:crypto";
import { canonicalJson, type JsonObject, objectOf, stringOf } from "@toolyard/base";
import { isServed } from "@toolyard/catalog";
import { type ServerConfig, shellWord } from "@toolyard/config";

/** The ids of a server's accepted definitions. */
export type AcceptedIds = ReadonlySet<string>;

/** The fields of a tool that a model or a person is shown. */
export interface ToolDefinition extends JsonObject {
  name: string;
}

export function definitionOf(tool: unknown): ToolDefinition {
  const { name, title, description, inputSchema, outputSchema, annotations } = objectOf(tool);
  return { name: stringOf(name), title, description, inputSchema, outputSchema, annotations };
}

/** The id does not depend on the order of keys. */
export function definitionId(definition: ToolDefinition): string {
  return hash("sha256", canonicalJson(definition), "hex").slice(0, 32);
}

/** Leaves out the held tools. Under `pin_definitions`, every tool is held until `accepted` is known. */
export function withoutHeldTools(
  server: ServerConfig,
  all: unknown[],
  accepted: AcceptedIds | undefined,
): { tools: unknown[]; held: string[]; warnings: string[] } {
  if (!server.pinsDefinitions) return { tools: all, held: [], warnings: [] };
  const tools = new Set(all.filter((tool) => accepted?.has(definitionId(definitionOf(tool)))));
  const held = all
    .filter((tool) => !tools.has(tool))
    .map((tool) => definitionOf(tool).name)
    .filter((name) => isServed(server, name));
  const warning = `has new or changed tools, which are held. See them with: toolyard mcp held ${shellWord(server.name)}`;
  return { tools: [...tools], held, warnings: accepted && held.length > 0 ? [warning] : [] };
}
