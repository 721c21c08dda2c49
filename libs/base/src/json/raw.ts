import { Failure } from "../errors.ts";
import { guardJson } from "./guard.ts";
import { RAW_MARK } from "./marks.ts";

/** Everyone waits while values become objects, so no message may bring more than this many. */
export const MAX_PARSED_VALUES = 100_000;
/** About what a value takes in memory, apart from its text. */
const VALUE_BYTES = 48;
const [QUOTE, OPEN_BRACE] = [34, 123];

let collected: RawJson[] | undefined;

/**
 * A large value that Toolyard only passes on, such as a tool's arguments or its structured content. It is
 * checked JSON on one line, and stays in bytes. Code that must look inside calls `expand`.
 */
export class RawJson {
  readonly #bytes: Buffer;
  readonly #values: number;

  constructor(bytes: Buffer, values: number) {
    this.#bytes = bytes;
    this.#values = values;
  }

  get bytes(): Buffer {
    return this.#bytes;
  }

  get isObject(): boolean {
    return this.#bytes[0] === OPEN_BRACE;
  }

  get canExpand(): boolean {
    return this.#values <= MAX_PARSED_VALUES;
  }

  expand(): unknown {
    if (this.canExpand) return JSON.parse(guardJson(this.#bytes.toString(), true));
    throw tooManyValues(MAX_PARSED_VALUES);
  }

  /** The text in its first `size` bytes: a string's own characters, or else JSON. */
  start(size: number): string {
    const text = textBetween(this.#bytes, 0, size);
    if (this.#bytes[0] !== QUOTE) return text;
    return JSON.parse(`${/^"(?:[^"\\]+|\\[^u]|\\u.{4})*/.exec(text)?.[0]}"`);
  }

  /** Within `collectRaw` it is written as a placeholder, and elsewhere as the value that it stands for. */
  toJSON(): unknown {
    return collected ? RAW_MARK + (collected.push(this) - 1) : this.expand();
  }
}

export function expand(value: unknown): unknown {
  return value instanceof RawJson ? value.expand() : value;
}

export function tooManyValues(limit: number): Failure {
  return new Failure("too_large", `The JSON is over the limit of ${limit} values that Toolyard must read.`);
}

/** Runs `stringify`, which writes a numbered placeholder for each raw value that it meets. */
export function collectRaw(stringify: () => string): { text: string; raws: RawJson[] } {
  const raws: RawJson[] = [];
  collected = raws;
  try {
    return { text: stringify(), raws };
  } finally {
    collected = undefined;
  }
}

/** Replaces each string that is the prefix and a number with that raw value, in place. */
export function attachRaw(value: unknown, prefix: string, raws: RawJson[]): unknown {
  if (typeof value === "string" && value.startsWith(prefix)) return raws[Number(value.slice(prefix.length))];
  if (typeof value !== "object" || value === null) return value;
  // An array's items are reached by their indexes, as an object's members are by their keys.
  const members = value as Record<string | number, unknown>;
  for (const key of Array.isArray(value) ? value.keys() : Object.keys(value))
    members[key] = attachRaw(members[key], prefix, raws);
  return value;
}

/** About how many bytes a JSON value takes in memory. Its raw values are added to `raws`. */
export function sizeOf(value: unknown, raws?: RawJson[]): number {
  if (typeof value === "string") return VALUE_BYTES + value.length;
  if (typeof value !== "object" || value === null) return VALUE_BYTES;
  if (value instanceof RawJson) {
    raws?.push(value);
    return value.bytes.length;
  }
  let size = VALUE_BYTES;
  if (Array.isArray(value)) for (const item of value) size += sizeOf(item, raws);
  else for (const key in value) size += key.length + sizeOf(Reflect.get(value, key), raws);
  return size;
}

export function rawValuesIn(value: unknown): RawJson[] {
  const raws: RawJson[] = [];
  sizeOf(value, raws);
  return raws;
}

/** The text between two offsets in UTF-8, each of which is moved back to the start of its character. */
export function textBetween(bytes: Buffer, start: number, end: number): string {
  const aligned = (at: number): number => (((bytes[at] ?? 0) & 0xc0) === 0x80 ? aligned(at - 1) : at);
  return bytes.toString("utf8", aligned(start), aligned(end));
}
