import { isObject, type JsonObject } from "@toolyard/base";

// Some languages write an optional field that is unset as null, which strict peers refuse. Only the fields
// that MCP defines as optional are touched. A null anywhere else is data.

/** The optional fields of an object, and those of the objects or lists of objects inside it. */
interface Shape {
  optional: string[];
  inner?: Array<[field: string, shape: Shape]>;
}

const CONTENTS: Shape = { optional: ["mimeType", "text", "blob", "_meta"] };
const BLOCK: Shape = {
  optional: ["annotations", "_meta", "title", "description", "mimeType", "size", "icons"],
  inner: [
    ["annotations", { optional: ["audience", "priority", "lastModified"] }],
    ["resource", CONTENTS],
  ],
};
const RESULT: Shape = {
  optional: ["isError", "_meta", "description", "nextCursor"],
  inner: [
    ["content", BLOCK],
    ["contents", CONTENTS],
    ["messages", { optional: [], inner: [["content", BLOCK]] }],
    ["completion", { optional: ["total", "hasMore"] }],
  ],
};
const RESULT_WITH_OBJECT: Shape = { ...RESULT, optional: [...RESULT.optional, "structuredContent"] };
const PARAMS: Shape = {
  optional: ["_meta", "arguments", "cursor", "context", "task", "total", "message", "logger", "reason"],
  inner: [["_meta", { optional: ["progressToken"] }]],
};
const REQUEST: Shape = { optional: ["id", "params"], inner: [["params", PARAMS]] };
const RESPONSE: Shape = { optional: ["result", "error"] };

/** A JSON-RPC message, or a batch of them, without its unset fields. It is the same object if it has none. */
export function messageWithoutUnset(value: unknown): unknown {
  if (Array.isArray(value)) return value.map((item) => (isObject(item) ? messageWithoutUnset(item) : item));
  return isObject(value) ? without(value, "method" in value ? REQUEST : RESPONSE) : value;
}

/** In the modern era null is valid structured content, so it is unset only beside a null `isError`. */
export function resultWithoutUnset(result: JsonObject, isModern: boolean): JsonObject {
  return without(result, isModern && result.isError !== null ? RESULT : RESULT_WITH_OBJECT);
}

function without(object: JsonObject, { optional, inner = [] }: Shape): JsonObject {
  let copy: JsonObject | undefined;
  for (const field of optional) {
    if (object[field] !== null) continue;
    copy ??= { ...object };
    delete copy[field];
  }
  for (const [field, shape] of inner) {
    const changed = withoutIn(object[field], shape);
    if (changed !== object[field]) copy = { ...(copy ?? object), [field]: changed };
  }
  return copy ?? object;
}

function withoutIn(value: unknown, shape: Shape): unknown {
  if (!Array.isArray(value)) return isObject(value) ? without(value, shape) : value;
  const items = value.map((item) => (isObject(item) ? without(item, shape) : item));
  return items.every((item, index) => item === value[index]) ? value : items;
}
