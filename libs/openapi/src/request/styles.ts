import { isObject, scalarText, stringifyJson } from "@toolyard/base";
import { formatOf } from "../model/media-types.ts";
import type { Serialization } from "../model/operation.ts";

export type Encode = (text: string) => string;
/** An encoded name and its encoded value. */
export type Pair = [name: string, value: string];

const DELIMITERS: Record<string, string> = { spaceDelimited: " ", pipeDelimited: "|", tabDelimited: "\t" };

/** Percent-encodes all but RFC 3986's unreserved characters. */
export const encode: Encode = (text) =>
  encodeURIComponent(Buffer.from(text).toString()).replace(
    /[!'()*]/g,
    (character) => `%${character.charCodeAt(0).toString(16).toUpperCase()}`,
  );

/** For `allowReserved`. What would end the value, or change its meaning in a query, stays encoded. */
const encodeLightly: Encode = (text) =>
  encode(text)
    .replace(/%(?:3A|2F|3F|40|21|24|28|29|2A|2C)/g, decodeURIComponent)
    .replace(/%25([\da-f]{2})/gi, "%$1");

/** A number keeps its digits. The styles say nothing of a value inside a value, so that is JSON. */
export function textOf(value: unknown): string {
  if (value === null) return "";
  return typeof value === "object" ? stringifyJson(value) : scalarText(value);
}

export function contentOf(value: unknown, mediaType: string): string {
  return formatOf(mediaType) === "json" ? stringifyJson(value) : textOf(value);
}

/** The styles `simple`, `label` and `matrix`, for a path or a header. */
export function joined(name: string, value: unknown, how: Serialization, escaped: Encode): string {
  if (how.mediaType) return escaped(contentOf(value, how.mediaType));
  if (how.style === "matrix")
    return pairsOf(name, value, how, escaped)
      .map(([key, text]) => (text === "" ? `;${key}` : `;${key}=${text}`))
      .join("");
  const items = itemsOf(value, escaped, how.explode ? "=" : ",");
  return how.style === "label"
    ? `.${items.join(how.explode ? "." : ",")}`
    : items.join(delimiterOf(how.style, escaped));
}

/** The styles of a query, a cookie or a form. */
export function pairsOf(
  name: string,
  value: unknown,
  { style, explode, allowReserved, mediaType }: Serialization,
  escaped: Encode = allowReserved ? encodeLightly : encode,
): Pair[] {
  if (mediaType) return [[escaped(name), escaped(contentOf(value, mediaType))]];
  if (style === "deepObject") return deepPairsOf(name, value, escaped);
  if (explode && isObject(value))
    return Object.entries(value).flatMap(([key, inner]) =>
      [inner].flat().map((item): Pair => [escaped(key), escaped(textOf(item))]),
    );
  const items = itemsOf(value, escaped, delimiterOf(style, escaped));
  if (explode || items.length === 0) return items.map((item) => [escaped(name), item]);
  return [[escaped(name), items.join(delimiterOf(style, escaped))]];
}

/** The specification has one level. Deeper ones are written as PHP and Rails read them. */
function deepPairsOf(name: string, value: unknown, escaped: Encode): Pair[] {
  if (typeof value !== "object" || value === null) return [[escaped(name), escaped(textOf(value))]];
  return Object.entries(value).flatMap(([key, inner]) => deepPairsOf(`${name}[${key}]`, inner, escaped));
}

function delimiterOf(style: string, escaped: Encode): string {
  return escaped(DELIMITERS[style] ?? "") || ",";
}

function itemsOf(value: unknown, escaped: Encode, afterKey: string): string[] {
  if (isObject(value))
    return Object.entries(value).map(([key, inner]) => escaped(key) + afterKey + escaped(textOf(inner)));
  return (Array.isArray(value) ? value : [value]).map((item) => escaped(textOf(item)));
}

export function queryOf(pairs: Pair[]): string {
  return pairs.map((pair) => pair.join("=")).join("&");
}
