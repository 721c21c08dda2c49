import { isObject, literalOf, objectOf } from "@toolyard/base";

/**
 * Finds an argument that a server might read differently from a rule. Go matches keys whatever their case,
 * and many servers turn "5" into 5 or ["main"] into "main". The result names only what the schema declares.
 */
export function findAmbiguity(value: unknown, schema: unknown, path = "args"): string | undefined {
  const { type, properties, items } = objectOf(schema);
  const types = [type ?? []].flat().map((name) => (name === "integer" ? "number" : name));
  if (value != null && types.length > 0 && !types.includes(typeOf(value)))
    return `${path} is not of the type ${types.join(" or ")}`;
  if (Array.isArray(value)) return firstOf(value, (item) => findAmbiguity(item, items, `${path}[]`));
  if (!isObject(value)) return undefined;

  const declared = new Map(Object.entries(objectOf(properties)));
  // Where the tool declares no arguments, its own are compared with each other.
  const names = declared.size === 0 && path === "args" ? Object.keys(value) : [...declared.keys()];
  const folded = new Map(names.map((name) => [fold(name), name]));
  return firstOf(Object.entries(value), ([key, inner]) => {
    if (declared.has(key)) return findAmbiguity(inner, declared.get(key), `${path}.${key}`);
    return (folded.get(fold(key)) ?? key) === key
      ? undefined
      : `a key in ${path} differs from another name only in case`;
  });
}

function typeOf(value: unknown): string {
  if (Array.isArray(value)) return "array";
  return literalOf(value) === undefined ? typeof value : "number";
}

function fold(key: string): string {
  return key.toUpperCase().toLowerCase();
}

function firstOf<Item>(items: Item[], find: (item: Item) => string | undefined): string | undefined {
  for (const item of items) {
    const found = find(item);
    if (found) return found;
  }
  return undefined;
}
