import { randomUUID } from "node:crypto";
import { isObject, jsonBytes, objectOf, stringOf } from "@toolyard/base";
import { essenceOf } from "../model/media-types.ts";
import type { Body } from "../model/operation.ts";
import { InvalidArguments } from "./invalid-arguments.ts";
import { contentOf, pairsOf, queryOf, textOf } from "./styles.ts";

interface EncodedBody {
  contentType: string;
  bytes: Buffer;
}

export function encodeBody(value: unknown, { format, mediaType, fields }: Body): EncodedBody {
  if (format === "json") return { contentType: mediaType, bytes: jsonBytes(value) };
  if (format === "text") return { contentType: mediaType, bytes: Buffer.from(textOf(value)) };
  if (format === "binary") return { contentType: mediaType, bytes: bytesOf(value, "body") };
  if (!isObject(value)) throw new InvalidArguments("body: It must be an object.");
  if (format === "form") return { contentType: mediaType, bytes: Buffer.from(formOf(value, fields)) };

  // FormData would turn each line break into CRLF, and cannot label a part as JSON without making it a file.
  const boundary = randomUUID();
  const parts = presentIn(value).flatMap(([name, given]) =>
    [given]
      .flat()
      .flatMap((item) => [`--${boundary}\r\n`, ...partOf(name, item, fields[name] ?? {}), "\r\n"]),
  );
  return {
    contentType: `${essenceOf(mediaType)}; boundary=${boundary}`,
    bytes: Buffer.concat([...parts, `--${boundary}--\r\n`].map((part) => Buffer.from(part))),
  };
}

export function formOf(value: unknown, fields: Body["fields"] = {}): string {
  const pairs = presentIn(value).flatMap(([name, given]) => {
    const field = fields[name] ?? {};
    const hasStyle = field.style !== undefined || field.explode !== undefined || field.allowReserved;
    // With no style, an object is JSON.
    const mediaType = hasStyle
      ? undefined
      : (field.mediaType ?? (isObject(given) ? "application/json" : undefined));
    const { style = "form", explode = style === "form", allowReserved } = field;
    const how = { style, explode, allowReserved, mediaType };
    return (mediaType ? [given].flat() : [given]).flatMap((item) => pairsOf(name, item, how));
  });
  return queryOf(pairs);
}

function presentIn(value: unknown): Array<[string, unknown]> {
  return Object.entries(objectOf(value)).filter(([, inner]) => inner !== null);
}

/** A part's headers, and its content. */
function partOf(name: string, value: unknown, field: Body["fields"][string]): [string, string | Buffer] {
  const quoted = (text: string): string => `"${text.replace(/["\\\r\n]/g, encodeURIComponent)}"`;
  const disposition = `Content-Disposition: form-data; name=${quoted(name)}`;
  const typeLine = (type: string): string => {
    if (/[^ -~]/.test(type)) throw new InvalidArguments(`body.${name}: Its contentType is not a media type.`);
    return type && `\r\nContent-Type: ${type}`;
  };
  if (!field.isFile) {
    const type = field.mediaType ?? (typeof value === "object" ? "application/json" : "");
    return [`${disposition}${typeLine(type)}\r\n\r\n`, contentOf(value, type)];
  }
  const file = isObject(value) ? value : { base64: value };
  const type = stringOf(file.contentType) || (field.mediaType ?? "application/octet-stream");
  const filename = quoted(stringOf(file.filename) || name);
  return [
    `${disposition}; filename=${filename}${typeLine(type)}\r\n\r\n`,
    bytesOf(file.base64, `body.${name}`),
  ];
}

/** Node decodes any text as base64, by skipping what does not belong. */
function bytesOf(value: unknown, argument: string): Buffer {
  const text = textOf(value)
    .replace(/\r?\n/g, "")
    .replace(/={1,2}$/, "");
  const bytes = Buffer.from(text, "base64");
  if (bytes.toString("base64url") === text.replaceAll("+", "-").replaceAll("/", "_")) return bytes;
  throw new InvalidArguments(`${argument}: It must be in base64.`);
}
