import { specTypeSchemas } from "@modelcontextprotocol/server";
import { idleTurn, isObject, type JsonObject, objectOf, stringifyJson } from "@toolyard/base";
import { matchesAny } from "@toolyard/base/wildcard";
import type { ServerConfig } from "@toolyard/config";
import type { Era } from "@toolyard/mcp";
import { OutputSchemas } from "./output-schemas.ts";
import { suggest } from "./suggest.ts";

export interface Named extends JsonObject {
  name: string;
}

export interface Tool extends Named {
  inputSchema: JsonObject;
}

/** One server's lists, under their original names, with nothing that a strict client would reject. */
export interface Listing {
  server: ServerConfig;
  capabilities: JsonObject;
  instructions?: string;
  tools: Tool[];
  /** Whether a large result may be replaced by a summary, which no output schema describes. */
  hasResultBudget?: boolean;
  prompts: Named[];
  resources: Array<Named & { uri: string }>;
  resourceTemplates: Array<Named & { uriTemplate: string }>;
}

export interface RawLists {
  era: Era;
  capabilities: JsonObject;
  instructions?: string;
  tools: unknown[];
  prompts?: unknown[];
  resources?: unknown[];
  resourceTemplates?: unknown[];
}

type ItemKind = "Tool" | "Prompt" | "Resource" | "ResourceTemplate";

const TOOLS_A_STEP = 100;
const repairedTools: Record<Era, WeakMap<JsonObject, JsonObject | undefined>> = {
  legacy: new WeakMap(),
  modern: new WeakMap(),
};

/** Validates a long list of tools in steps, so that `toListing` does not then hold up other calls. */
export async function prepareListing({ tools, era }: RawLists): Promise<void> {
  if (tools.length <= TOOLS_A_STEP) return;
  for (const [index, tool] of tools.entries()) {
    if (index % TOOLS_A_STEP === 0) await idleTurn();
    if (isObject(tool)) repairTool(tool, era);
  }
}

/**
 * Clients validate a list as a whole, so one malformed item would cost them every server's. What is
 * valid passes untouched; what is not is repaired as little as possible, or left out.
 */
export function toListing(server: ServerConfig, raw: RawLists, note: (text: string) => void): Listing {
  function accept<Item>(kind: ItemKind, key: string, items: unknown[] = []): Item[] {
    const accepted = new Map<unknown, JsonObject>();
    for (const item of items) {
      const repaired = isObject(item) && (kind === "Tool" ? repairTool(item, raw.era) : repair(kind, item));
      const label = `${kind.toLowerCase()} ${JSON.stringify(objectOf(item)[key] ?? null).slice(0, 200)}`;
      if (!repaired || repaired[key] === "") note(`${label} is malformed, and was left out`);
      else if (accepted.has(repaired[key])) note(`${label} is listed twice; the first is used`);
      else accepted.set(repaired[key], repaired);
    }
    // The SDK's schema for this kind has just accepted each of them.
    return [...accepted.values()] as Item[];
  }

  const schemas = new OutputSchemas();
  const tools = accept<Tool>("Tool", "name", raw.tools).filter(({ name }) => isServed(server, name));
  const names = new Set(tools.map(({ name }) => name));
  for (const name of server.alwaysLoad.filter((wanted) => !names.has(wanted))) {
    note(`always_load has "${name}", which is not one of its tools.${suggest(name, names)}`);
  }
  return {
    server,
    capabilities: raw.capabilities,
    instructions: raw.instructions,
    tools: tools.map((tool) => schemas.check(tool, note)),
    ...(server.maxResultTokens && { hasResultBudget: true }),
    prompts: accept("Prompt", "name", raw.prompts),
    resources: accept("Resource", "uri", raw.resources),
    resourceTemplates: accept("ResourceTemplate", "uriTemplate", raw.resourceTemplates),
  };
}

export function isServed({ includeTools, excludeTools }: ServerConfig, name: string): boolean {
  return name !== "" && matchesAny(includeTools ?? ["*"], name) && !matchesAny(excludeTools, name);
}

function repairTool(tool: JsonObject, era: Era): JsonObject | undefined {
  const known = repairedTools[era];
  if (!known.has(tool)) known.set(tool, repair("Tool", withSchemas(tool, era)));
  return known.get(tool);
}

/** Drops the optional fields that are invalid. Returns undefined if the item is still invalid. */
function repair(kind: ItemKind, item: JsonObject): JsonObject | undefined {
  const { validate } = specTypeSchemas[kind]["~standard"];
  if (!validate(item).issues) return item;
  // A client is sent a number where Toolyard may hold a marked string, so the sent form is validated.
  const issuesOf = (value: JsonObject) => validate(JSON.parse(stringifyJson(value))).issues;
  const issues = issuesOf(item);
  if (!issues) return item;
  const repaired = structuredClone(item);
  for (const { path = [] } of issues) {
    const [field = "", inner] = path.map(String);
    const parent = repaired[field];
    if (inner !== undefined && isObject(parent)) delete parent[inner];
    else if (inner !== undefined && field === "arguments") repaired.arguments = withoutNulls(item.arguments);
    else delete repaired[field];
  }
  return issuesOf(repaired) ? undefined : repaired;
}

/** Servers that serialise absent fields as null do so in a prompt's arguments too. */
function withoutNulls(value: unknown): unknown {
  return JSON.parse(JSON.stringify(value, (_key, inner) => inner ?? undefined));
}

function withSchemas(tool: JsonObject, era: Era): JsonObject {
  const repaired: JsonObject = {
    ...tool,
    inputSchema: { ...wellFormed(objectOf(tool.inputSchema)), type: "object" },
  };
  if (isObject(tool.outputSchema)) {
    // A legacy server's structured content is always an object, whether or not it says so.
    repaired.outputSchema = { ...(era === "legacy" && { type: "object" }), ...wellFormed(tool.outputSchema) };
  }
  return repaired;
}

function wellFormed(schema: JsonObject): JsonObject {
  const repaired = { ...schema };
  const { properties, required } = schema;
  if (!isObject(properties)) delete repaired.properties;
  if (!Array.isArray(required) || required.some((name) => typeof name !== "string")) delete repaired.required;
  return repaired;
}
