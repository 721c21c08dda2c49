import { STATUS_CODES } from "node:http";
import { holdsObject, type JsonObject, objectOf, parseJsonBytes, truncate } from "@toolyard/base";
import { essenceOf, formatOf } from "../model/media-types.ts";

const MAX_ERROR_LENGTH = 10_000;
/** The headers that say where the rest is, when to come back, or which version this is. */
const TOLD_HEADERS =
  /^(?:link|retry-after|location|operation-location|content-range|(?:x-)?(?:next|total|pagination|continuation)[\w-]*)$/;
/** The kinds of image that models take. Any other would fail the client's whole request to its model. */
const IMAGES = ["image/png", "image/jpeg", "image/gif", "image/webp"];

export interface ApiReply {
  /** The request's address, without its query. */
  uri: string;
  status: number;
  headers: Record<string, string | string[] | undefined>;
  bytes: Buffer;
}

/** `mask` is applied to an error's body before that is cut, so that no part of a credential is left. */
export async function toResult(reply: ApiReply, mask: (text: string) => string): Promise<JsonObject> {
  const { status, bytes } = reply;
  const told = Object.entries(reply.headers)
    .filter(([name]) => TOLD_HEADERS.test(name))
    .map(([name, value]) => [name, [value].flat().join(", ")]);
  const statusLine = `HTTP ${status} ${STATUS_CODES[status] ?? ""}`.trim();
  const head = [statusLine, ...told.map((pair) => pair.join(": "))].join("\n");
  const _meta = {
    "toolyard/http": { status, headers: { ...Object.fromEntries(told), etag: reply.headers.etag } },
  };
  if (status >= 400) {
    const body = truncate(mask(textOf(reply) ?? bytes.toString()), MAX_ERROR_LENGTH);
    return { content: [textBlock(`${head}\n\n${body}`.trim())], isError: true, _meta };
  }
  if (bytes.length === 0) return { content: [textBlock(head)], _meta };
  const { block, structuredContent } = await contentOf(reply);
  const content = told.length > 0 || status >= 300 ? [block, textBlock(head)] : [block];
  return { content, ...(structuredContent !== undefined && { structuredContent }), _meta };
}

async function contentOf(reply: ApiReply): Promise<{ block: JsonObject; structuredContent?: unknown }> {
  const mimeType = essenceOf(String(reply.headers["content-type"] ?? "application/octet-stream"));
  const format = formatOf(mimeType);
  const text = format === "binary" || format === "multipart" ? undefined : textOf(reply);
  if (text !== undefined)
    return {
      block: textBlock(text),
      structuredContent: format === "json" ? await structureOf(text) : undefined,
    };
  const data = reply.bytes.toString("base64");
  if (IMAGES.includes(mimeType)) return { block: { type: "image", data, mimeType } };
  return { block: { type: "resource", resource: { uri: reply.uri, mimeType, blob: data } } };
}

/** Undefined if the bytes are not text in the charset that the reply states. */
function textOf({ headers, bytes }: ApiReply): string | undefined {
  const [, charset = "utf-8"] = /charset="?([\w-]+)/i.exec(String(headers["content-type"])) ?? [];
  try {
    return new TextDecoder(charset, { fatal: true }).decode(bytes);
  } catch {
    return undefined;
  }
}

/** Most clients take only an object as structured content, so any other value is put under `result`. */
async function structureOf(json: string): Promise<unknown> {
  // Under this key, every number keeps its spelling.
  const message = Buffer.from(`{"structuredContent":${json}}`);
  const parsed = await parseJsonBytes(message, { structuredContent: "raw" }).catch(() => undefined);
  const value = objectOf(parsed).structuredContent;
  return value === undefined || holdsObject(value) ? value : { result: value };
}

function textBlock(text: string): JsonObject {
  return { type: "text", text };
}
