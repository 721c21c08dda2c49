import { isObject, type JsonObject, objectOf, stringOf } from "@toolyard/base";
import type { Tool } from "../listing.ts";
import type { CatalogEntry } from "../name-index.ts";
import { wordsOf } from "./words.ts";

/** Only the start of each field is searched. */
const MAX_FIELD_LENGTH = 4000;

/** The searchable form of a tool. */
export interface Document {
  /** Each word, with the summed weight of its occurrences. */
  weights: Map<string, number>;
  /** The words of the tool's own name. */
  name: string[];
}

export function documentOf({ server, definition }: CatalogEntry<Tool>): Document {
  const { name, title, annotations, description, inputSchema } = definition;
  const fields: Array<[text: string, weight: number]> = [
    [name, 2.5],
    [server.name, 2],
    [stringOf(title ?? objectOf(annotations).title), 1],
    [stringOf(description), 1],
    [parametersOf(inputSchema), 0.5],
    [server.description ?? "", 0.5],
  ];
  const weights = new Map<string, number>();
  for (const [text, weight] of fields) {
    for (const word of wordsIn(text)) weights.set(word, (weights.get(word) ?? 0) + weight);
  }
  return { weights, name: wordsIn(name) };
}

function wordsIn(field: string): string[] {
  return wordsOf(field.slice(0, MAX_FIELD_LENGTH));
}

/** The names, descriptions and choices of the parameters, outermost first. */
function parametersOf(inputSchema: JsonObject): string {
  let text = "";
  const schemas: unknown[] = [inputSchema];
  for (const schema of schemas) {
    if (text.length > MAX_FIELD_LENGTH) break;
    if (!isObject(schema)) continue;
    const { description, enum: choices, properties, items, anyOf, oneOf, allOf, $defs } = schema;
    const parameters = objectOf(properties);
    const texts = [Object.keys(parameters), description, choices].flat();
    text += ` ${texts.filter((part) => typeof part === "string").join(" ")}`;
    const inner = [Object.values(parameters), items, anyOf, oneOf, allOf, Object.values(objectOf($defs))];
    for (const next of inner.flat()) schemas.push(next);
  }
  return text;
}
