import { randomUUID } from "node:crypto";
import { isObject, type JsonObject, objectOf } from "@toolyard/base";
import type { Question } from "../../questions.ts";

/** Rewrites what only the modern era allows, and would make a legacy client reject the whole result. */
export function resultForLegacy(method: string, result: JsonObject): JsonObject {
  if (method === "tools/list" && Array.isArray(result.tools)) {
    return { ...result, tools: result.tools.map(toolForLegacy) };
  }
  const { structuredContent } = result;
  if (method === "tools/call" && structuredContent !== undefined && !isObject(structuredContent)) {
    return { ...result, structuredContent: { result: structuredContent } };
  }
  if (method === "resources/read") {
    const { ttlMs: _ttlMs, cacheScope: _cacheScope, ...read } = result;
    return read;
  }
  return result;
}

export function questionForLegacy({ method, params }: Question): Question {
  if (params?.mode !== "url") return { method, params };
  return { method, params: { elicitationId: randomUUID(), ...params } };
}

function toolForLegacy({ outputSchema, ...tool }: JsonObject): JsonObject {
  tool.inputSchema = withObjectProperties(objectOf(tool.inputSchema));
  if (isObject(outputSchema) && outputSchema.type === "object") {
    tool.outputSchema = withObjectProperties(outputSchema);
  }
  return tool;
}

/** Spells the schemas `true` and `false` as objects. */
function withObjectProperties(schema: JsonObject): JsonObject {
  const properties = Object.entries(objectOf(schema.properties));
  if (properties.every(([, property]) => isObject(property))) return schema;
  const spelled = properties.map(([key, property]) => [
    key,
    property === false ? { not: {} } : objectOf(property),
  ]);
  return { ...schema, properties: Object.fromEntries(spelled) };
}
