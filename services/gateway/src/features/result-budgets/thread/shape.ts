import { isObject, type JsonObject, literalOf, truncate } from "@toolyard/base";

const MAX_DEPTH = 6;
const MAX_KEYS = 30;
const MAX_KEY_LENGTH = 60;

/** Describes a JSON value as a TypeScript type, as deeply as fits in `maxLength` characters. */
export function shapeOf(value: unknown, maxLength: number): string {
  for (let depth = MAX_DEPTH; ; depth--) {
    const shape = unionOf([value], depth);
    if (shape.length <= maxLength) return shape;
    if (depth === 1) return `${truncate(shape, maxLength)}…`;
  }
}

/** The one type of all the values that stand at the same place, such as the items of a list. */
function unionOf(values: unknown[], depth: number): string {
  const arrays = values.filter(Array.isArray);
  const objects = values.filter(isObject);
  const scalars = values.filter((value) => typeof value !== "object" || value === null);
  const types = [...new Set(scalars.map(scalarType))];
  if (objects.length > 0) types.unshift(depth > 0 ? objectType(objects, depth) : "object");
  if (arrays.length > 0) types.unshift(arrayType(arrays, depth));
  return types.join(" | ") || "unknown";
}

function scalarType(value: unknown): string {
  if (value === null) return "null";
  return literalOf(value) === undefined ? typeof value : "number";
}

function arrayType(arrays: unknown[][], depth: number): string {
  const items = arrays.flat();
  const type = depth > 0 ? unionOf(items, depth - (items.some(Array.isArray) ? 1 : 0)) : "unknown";
  return `Array<${type}>${arrays.length === 1 ? ` (${items.length} items)` : ""}`;
}

function objectType(objects: JsonObject[], depth: number): string {
  const byKey = new Map<string, unknown[]>();
  for (const object of objects)
    for (const [key, value] of Object.entries(object))
      if (!byKey.get(key)?.push(value)) byKey.set(key, [value]);
  const members = [...byKey].slice(0, MAX_KEYS).map(([key, values]) => {
    const name = /^[A-Za-z_]\w*$/.test(key) ? key : JSON.stringify(key);
    return `${truncate(name, MAX_KEY_LENGTH)}${values.length < objects.length ? "?" : ""}: ${unionOf(values, depth - 1)}`;
  });
  if (byKey.size > MAX_KEYS) members.push(`… ${byKey.size - MAX_KEYS} more keys`);
  return `{ ${members.join("; ")} }`;
}
