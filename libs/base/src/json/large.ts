import { isUtf8 } from "node:buffer";
import { randomUUID } from "node:crypto";
import { idleTurn } from "../waiting.ts";
import { parseJson } from "./json.ts";
import { RAW_MARK } from "./marks.ts";
import { attachRaw, collectRaw, MAX_PARSED_VALUES, RawJson, tooManyValues } from "./raw.ts";
import { type JsonShape, scanJson } from "./scan.ts";

/** Up to this size, a document of any shape is parsed within a few milliseconds. */
export const LARGE_JSON_BYTES = 256 * 1024;
const MIN_RAW_BYTES = 2048;
const MAX_LIST_VALUES = 2_000_000;
const BYTE_ORDER_MARK = Buffer.from("\ufeff");

/** Like `parseJson`, but a large document is checked in steps, and its "raw" members stay as bytes. */
export async function parseJsonBytes(
  given: Buffer,
  shape: JsonShape,
  maxInLists = MAX_LIST_VALUES,
): Promise<unknown> {
  const bytes = BYTE_ORDER_MARK.every((byte, at) => given[at] === byte) ? given.subarray(3) : given;
  if (bytes.length < LARGE_JSON_BYTES) return parseJson(bytes.toString());
  return inSteps(parseLarge(isUtf8(bytes) ? bytes : Buffer.from(bytes.toString()), shape, maxInLists));
}

function* parseLarge(bytes: Buffer, shape: JsonShape, maxInLists: number): Generator<void, unknown> {
  const { spans, values } = yield* scanJson(bytes, shape);
  const rawSpans = spans.filter(({ kind, start, end }) => kind === "raw" && end - start >= MIN_RAW_BYTES);
  const inLists = sumOf(spans.filter(({ kind }) => kind === "list").map((span) => span.values));
  const inRaws = sumOf(rawSpans.map((span) => span.values - 1));
  if (inLists > maxInLists) throw tooManyValues(maxInLists);
  if (values - inLists - inRaws > MAX_PARSED_VALUES) throw tooManyValues(MAX_PARSED_VALUES);
  // The prefix is random, so that no string in the document can pass for a placeholder.
  const prefix = randomUUID();
  let [text, copied] = ["", 0];
  const raws = rawSpans.map((span, index) => {
    text += `${bytes.toString("utf8", copied, span.start)}"${prefix}${index}"`;
    copied = span.end;
    return new RawJson(bytes.subarray(span.start, span.end), span.values);
  });
  const parsed = parseJson(text + bytes.toString("utf8", copied));
  return raws.length === 0 ? parsed : attachRaw(parsed, prefix, raws);
}

/** A value on its way to a store or another process: its text with placeholders, and its raw values' sizes. */
export interface PackedJson {
  text: string;
  sizes: number[];
}

/** `bytes` has the raw values, one after another. */
export function packJson(
  value: unknown,
  stringify: (value: unknown) => string = JSON.stringify,
): PackedJson & { bytes: Buffer } {
  const { text, raws } = collectRaw(() => stringify(value));
  const all = raws.map(({ bytes }) => bytes);
  return {
    text,
    sizes: all.map(({ length }) => length),
    bytes: (all.length === 1 && all[0]) || Buffer.concat(all),
  };
}

/** The raw values are checked again, since they may come from a worker. */
export async function unpackJson(
  { text, sizes }: PackedJson,
  bytes: Buffer,
  parse: (text: string) => unknown = JSON.parse,
): Promise<unknown> {
  const raws: RawJson[] = [];
  let start = 0;
  for (const size of sizes) {
    const own = bytes.subarray(start, start + size);
    raws.push(new RawJson(own, (await inSteps(scanJson(own, "raw"))).values));
    start += size;
  }
  return attachRaw(parse(text), RAW_MARK, raws);
}

async function inSteps<Result>(steps: Generator<void, Result>): Promise<Result> {
  for (;;) {
    await idleTurn();
    const step = steps.next();
    if (step.done) return step.value;
  }
}

export function sumOf(numbers: number[]): number {
  return numbers.reduce((sum, number) => sum + number, 0);
}
