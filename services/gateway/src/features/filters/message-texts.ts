import { isUtf8 } from "node:buffer";
import {
  expand,
  isObject,
  type JsonObject,
  literalOf,
  mapValues,
  parseJsonBytes,
  parsePayload,
  RawJson,
  stringifyJson,
} from "@toolyard/base";

/** These hold a tool's own JSON, in which keys and numbers are data too. */
const PAYLOAD_FIELDS = new Set(["arguments", "structuredContent", "data"]);
/** These must come back to their sender as they were. */
const OPAQUE_FIELDS = new Set(["requestState", "progressToken", "cursor", "nextCursor"]);
/** A pattern that matched a keyword in one of these would break the message. */
const KEYWORD_FIELDS = new Set([
  "type",
  "role",
  "mimeType",
  "resultType",
  "method",
  "mode",
  "action",
  "level",
]);
const KEYWORD = /^[a-z][a-zA-Z_/+.-]{0,31}$/;

/** A place in a message that holds text. */
interface Slot {
  text: string;
  /** Makes the value for that place from another text. */
  toValue(text: string): unknown;
}

/** The texts in an MCP message's params, result or error. Images, audio and other binary data are left out. */
export class MessageTexts {
  readonly #message: JsonObject;
  /** One for each leaf of the message, with a gap for each that holds no text. */
  readonly #slots: Array<Slot | undefined> = [];

  constructor(message: JsonObject) {
    this.#message = message;
    mapLeaves(message, (value, field, parent) => this.#slots.push(slotFor(value, field, parent)));
  }

  get texts(): string[] {
    return this.#slots.flatMap((slot) => slot?.text ?? []);
  }

  /** The message with those of `texts` replaced that have these indexes. With none, it is the same object. */
  async with(replacements: Map<number, string>): Promise<JsonObject> {
    if (replacements.size === 0) return this.#message;
    const values = new Map<Slot | undefined, unknown>();
    for (const [index, slot] of this.#slots.filter((one) => one !== undefined).entries()) {
      const text = replacements.get(index);
      if (text !== undefined) values.set(slot, await slot.toValue(text));
    }
    let leaf = 0;
    return mapLeaves(this.#message, (value) => values.get(this.#slots[leaf++]) ?? value);
  }
}

function mapLeaves(
  parent: JsonObject,
  map: (value: unknown, field: string, parent: JsonObject) => unknown,
): JsonObject {
  function visit(value: unknown, field: string): unknown {
    if (PAYLOAD_FIELDS.has(field)) return map(value, field, parent);
    if (Array.isArray(value)) return value.map((item) => visit(item, field));
    return isObject(value) ? mapLeaves(value, map) : map(value, field, parent);
  }
  return mapValues(parent, visit);
}

function slotFor(value: unknown, field: string, parent: JsonObject): Slot | undefined {
  const isMedia = field === "data" && (parent.type === "image" || parent.type === "audio");
  if (isMedia || OPAQUE_FIELDS.has(field) || literalOf(value) !== undefined) return undefined;
  const isRaw = value instanceof RawJson;
  const text = isRaw && value.bytes.toString("latin1", 0, 1) === '"' ? expand(value) : value;
  if (typeof text === "string") {
    if (field === "blob") return blobSlot(text);
    return KEYWORD_FIELDS.has(field) && KEYWORD.test(text) ? undefined : { text, toValue: (other) => other };
  }
  if (typeof value !== "object" || value === null) return undefined;
  // A raw value is never expanded, since it may have more values than the main thread may parse.
  const toValue = (json: string): unknown =>
    isRaw ? parseJsonBytes(Buffer.from(json), "raw") : parsePayload(json);
  return { text: stringifyJson(value), toValue };
}

/** Servers send a file of a type that they do not know as a blob, even if it is text. */
function blobSlot(encoded: string): Slot | undefined {
  const bytes = Buffer.from(encoded, "base64");
  if (!isUtf8(bytes)) return undefined;
  return { text: bytes.toString(), toValue: (text) => Buffer.from(text).toString("base64") };
}
