import { randomUUID } from "node:crypto";
import { holdsObject, isObject, type JsonObject, mapValues, objectOf } from "@toolyard/base";
import type { Question } from "../../questions.ts";

/** Rewrites what only the modern era allows, and would make a legacy client reject the whole result. */
export function resultForLegacy(method: string, result: JsonObject): JsonObject {
  if (method === "tools/list" && Array.isArray(result.tools)) {
    return { ...result, tools: result.tools.map(toolForLegacy) };
  }
  const { structuredContent } = result;
  const isToolResult = method === "tools/call" || method === "tasks/result";
  if (isToolResult && structuredContent !== undefined && !holdsObject(structuredContent)) {
    return {
      ...result,
      structuredContent: structuredContent === null ? undefined : { result: structuredContent },
    };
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
  const properties = objectOf(schema.properties);
  if (Object.values(properties).every(isObject)) return schema;
  const spelled = mapValues(properties, (property) =>
    property === false ? { not: {} } : objectOf(property),
  );
  return { ...schema, properties: spelled };
}
