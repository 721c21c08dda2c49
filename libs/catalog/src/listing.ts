import { specTypeSchemas } from "@modelcontextprotocol/server";
import { isObject, type JsonObject, objectOf, stringifyJson } from "@toolyard/base";
import type { ServerConfig } from "@toolyard/config";
import type { Era } from "@toolyard/mcp";
import { suggest } from "./nearest.ts";
import { OutputSchemas } from "./output-schemas.ts";

export interface Named extends JsonObject {
  name: string;
}

export interface Tool extends Named {
  inputSchema: JsonObject;
}

interface Resource extends Named {
  uri: string;
}

interface ResourceTemplate extends Named {
  uriTemplate: string;
}

/** What one server offers, under its own names, with nothing in it that a strict client would reject. */
export interface Listing {
  server: ServerConfig;
  capabilities: JsonObject;
  instructions?: string;
  tools: Tool[];
  prompts: Named[];
  resources: Resource[];
  resourceTemplates: ResourceTemplate[];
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

type Kind = "Tool" | "Prompt" | "Resource" | "ResourceTemplate";

/**
 * Clients validate a list as a whole, so one odd entry would cost them every server's. What is
 * valid passes untouched; what is not is repaired as little as possible, or left out.
 */
export function toListing(server: ServerConfig, raw: RawLists, note: (text: string) => void): Listing {
  function accept<Entry>(kind: Kind, key: string, entries: unknown[] = []): Entry[] {
    const accepted = new Map<unknown, JsonObject>();
    for (const entry of entries) {
      const repaired = isObject(entry) && repair(kind, kind === "Tool" ? withSchemas(entry, raw.era) : entry);
      const label = `${kind.toLowerCase()} ${JSON.stringify(objectOf(entry)[key] ?? null).slice(0, 200)}`;
      if (!repaired || repaired[key] === "") note(`${label} is malformed, and was left out`);
      else if (accepted.has(repaired[key])) note(`${label} is listed twice; the first is used`);
      else accepted.set(repaired[key], repaired);
    }
    // The SDK's schema for this kind has just accepted each of them.
    return [...accepted.values()] as Entry[];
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
    prompts: accept("Prompt", "name", raw.prompts),
    resources: accept("Resource", "uri", raw.resources),
    resourceTemplates: accept("ResourceTemplate", "uriTemplate", raw.resourceTemplates),
  };
}

export function isServed({ includeTools, excludeTools }: ServerConfig, name: string): boolean {
  return name !== "" && (includeTools?.includes(name) ?? true) && !excludeTools.includes(name);
}

/** Drops the optional fields that are invalid. Gives nothing if the entry is invalid even so. */
function repair(kind: Kind, entry: JsonObject): JsonObject | undefined {
  const { validate } = specTypeSchemas[kind]["~standard"];
  if (!validate(entry).issues) return entry;
  // A client reads a number where Toolyard may carry a marked string.
  const issuesOf = (value: JsonObject) => validate(JSON.parse(stringifyJson(value))).issues;
  const issues = issuesOf(entry);
  if (!issues) return entry;
  const repaired = structuredClone(entry);
  for (const { path = [] } of issues) {
    const [field = "", inner] = path.map(String);
    const holder = repaired[field];
    if (inner !== undefined && isObject(holder)) delete holder[inner];
    else if (inner !== undefined && field === "arguments") repaired.arguments = withoutNulls(entry.arguments);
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
