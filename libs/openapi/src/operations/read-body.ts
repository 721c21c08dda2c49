import { type JsonObject, mapValues, objectOf, stringOf } from "@toolyard/base";
import type { References } from "../description/references.ts";
import { formatOf } from "../model/media-types.ts";
import type { Body, BodyFormat } from "../model/operation.ts";

const PREFERRED: BodyFormat[] = ["json", "form", "multipart", "text", "binary"];
const BYTES = { type: "string", contentEncoding: "base64" };
const NAMED_FILE = {
  type: "object",
  properties: { base64: BYTES, filename: { type: "string" }, contentType: { type: "string" } },
  required: ["base64"],
};

export interface DescribedBody {
  body: Body;
  schema: unknown;
  isRequired: boolean;
}

/** Of the media types that an operation takes, chooses the one that a model writes most easily. */
export function readBody(requestBody: unknown, references: References): DescribedBody | undefined {
  const { content, required, description } = references.follow(requestBody);
  const offered = Object.entries(objectOf(content)).map(([range, given]) => {
    const media = references.follow(given);
    const mediaType = concreteType(range, references.follow(media.schema));
    return { media, mediaType, format: formatOf(mediaType) };
  });
  const rankOf = ({ format, media }: (typeof offered)[number]): number =>
    // Only multipart can carry a file.
    format === "multipart" && hasFile(media.schema, references) ? 0.5 : PREFERRED.indexOf(format);
  const [chosen] = offered.sort((a, b) => rankOf(a) - rankOf(b));
  if (!chosen) return undefined;
  const { media, mediaType, format } = chosen;
  const fields = mapValues(objectOf(media.encoding), (given) => {
    const { style, explode, allowReserved, contentType } = objectOf(given);
    const [first = ""] = stringOf(contentType).split(",");
    return {
      ...(typeof style === "string" && { style }),
      ...(typeof explode === "boolean" && { explode }),
      ...(allowReserved === true && { allowReserved }),
      ...(first && !first.includes("*") && { mediaType: first.trim() }),
    };
  });
  const schema = { allOf: [format === "text" || format === "binary" ? {} : media.schema], description };
  return { body: { mediaType, format, fields }, schema, isRequired: required === true };
}

/** Puts what a caller sends in place of bytes, since JSON has none. It marks the fields that are files. */
export function argumentSchemaOf(body: Body, converted: JsonObject): JsonObject {
  const about = (text: string, { description }: JsonObject): string =>
    `${stringOf(description)} ${text}`.trim();
  if (body.format === "text")
    return { type: "string", description: about(`Sent as ${body.mediaType}.`, converted) };
  if (body.format === "binary")
    return { ...BYTES, description: about(`The bytes of ${body.mediaType}, in base64.`, converted) };
  if (body.format === "json") return converted;
  const form = { type: "object", ...converted };
  if (body.format === "form" || !converted.properties) return form;
  const properties = mapValues(objectOf(converted.properties), (given, name) => {
    const field = objectOf(given);
    const isList = isBinary(objectOf(field.items));
    if (!isList && !isBinary(field)) return field;
    body.fields = { ...body.fields, [name]: { ...body.fields[name], isFile: true } };
    const file = { anyOf: [BYTES, NAMED_FILE], description: about("A file, in base64.", field) };
    return isList ? { type: "array", items: file } : file;
  });
  return { ...form, properties };
}

/** A request cannot be labelled with a range such as `image/*`. */
function concreteType(range: string, schema: JsonObject): string {
  if (!range.includes("*")) return range;
  if (range.startsWith("text/")) return "text/plain";
  const isData =
    /^(?:\*\/\*|application\/\*)/.test(range) && Object.keys(schema).length > 0 && !isBinary(schema);
  return isData ? "application/json" : "application/octet-stream";
}

function isBinary({ format, contentMediaType, contentEncoding }: JsonObject): boolean {
  if (format === "binary") return true;
  return !contentEncoding && typeof contentMediaType === "string" && formatOf(contentMediaType) === "binary";
}

function hasFile(schema: unknown, references: References): boolean {
  const fields = Object.values(objectOf(references.follow(schema).properties));
  return fields.some((field) => isBinary(references.follow(objectOf(field).items ?? field)));
}
