import { upgradeFromTwoToThree } from "@scalar/openapi-upgrader/2.0-to-3.0";
import { isObject, type JsonObject, messageOf } from "@toolyard/base";
import yaml from "js-yaml";
import { objectsIn } from "./objects-in.ts";
import { type Document, unreadable } from "./read-document.ts";

/** YAML's core schema, in which a date stays text, with the `<<` keys that people use for shared parts. */
const SCHEMA = yaml.CORE_SCHEMA.extend({ implicit: [Reflect.get(yaml, "types").merge] });

export function parseDocument({ bytes }: Document): unknown {
  let text: string;
  try {
    text = new TextDecoder("utf-8", { fatal: true }).decode(bytes);
  } catch {
    throw unreadable("it is not UTF-8 text; save it as UTF-8");
  }
  if (/^\s*</.test(text)) throw unreadable("it is a web page; give the address of the JSON or YAML itself");
  try {
    return /^\s*\{/.test(text) ? JSON.parse(text) : yaml.load(text, { schema: SCHEMA, json: true });
  } catch (error) {
    throw unreadable(`it is neither JSON nor YAML: ${messageOf(error).split("\n")[0]}`);
  }
}

/** The root document, as OpenAPI 3. */
export function parseDescription(document: Document): JsonObject {
  const root = parseDocument(document);
  // An unquoted version is a number in YAML.
  if (isObject(root) && /^3(?:\.[0-2](?:\.|$)|$)/.test(String(root.openapi))) return root;
  if (!isObject(root) || !/^2(?:\.0)?$/.test(String(root.swagger)))
    throw unreadable('it has no "swagger": "2.0", and no "openapi" from 3.0 to 3.2');
  for (const value of objectsIn(root)) keepCollectionFormat(value);
  // Swagger's default scheme is that by which the description was read.
  const schemes = root.schemes ?? [document.url.startsWith("http:") ? "http" : "https"];
  return upgradeFromTwoToThree({ ...root, swagger: "2.0", schemes });
}

const STYLES: Record<string, string> = { ssv: "spaceDelimited", pipes: "pipeDelimited", tsv: "tabDelimited" };

/** OpenAPI 3 has no style for some of Swagger's lists, so the upgrade would lose their separators. */
function keepCollectionFormat(parameter: JsonObject): void {
  if (parameter.type !== "array" || typeof parameter.in !== "string") return;
  parameter.collectionFormat ??= "csv";
  const style = STYLES[String(parameter.collectionFormat)];
  if (style && parameter.in !== "formData") Object.assign(parameter, { style, explode: false });
}
