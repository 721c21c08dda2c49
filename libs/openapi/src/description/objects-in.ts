import { isObject, type JsonObject } from "@toolyard/base";

/** Every object in a document, once, though YAML's aliases can put one in many places or inside itself. */
export function* objectsIn(document: unknown): Generator<JsonObject> {
  const values = new Set([document]);
  for (const value of values) {
    for (const inner of Object.values(value ?? {})) if (typeof inner === "object") values.add(inner);
    if (isObject(value)) yield value;
  }
}
