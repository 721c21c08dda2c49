import {
  isObject,
  isUnsafeInteger,
  type JsonObject,
  literalOf,
  objectOf,
  RpcError,
  rounded,
  scalarText,
} from "@toolyard/base";
import { ErrorCode } from "./error-codes.ts";
import type { Notification } from "./messages.ts";

// Modern requests repeat parts of their body in headers (2026-07-28, Streamable HTTP, "Request Metadata").

export const PARAM_HEADER_PREFIX = "mcp-param-";

const NAME_FIELD = new Map([
  ["tools/call", "name"],
  ["prompts/get", "name"],
  ["resources/read", "uri"],
  ["tasks/get", "taskId"],
  ["tasks/update", "taskId"],
  ["tasks/cancel", "taskId"],
]);
const HEADER_TOKEN = /^[!#$%&'*+.^_`|~\w-]+$/;
const PLAIN_VALUE = /^(?! )[\x20-\x7e]*(?<! )$/;
const ENCODED_VALUE = /^=\?base64\?(.*)\?=$/s;

/** The tool, prompt or resource that a request is about. */
export function subjectOf({ method, params }: Notification): string | undefined {
  const field = NAME_FIELD.get(method);
  const subject = field && params?.[field];
  return typeof subject === "string" ? subject : undefined;
}

export function standardHeaders(request: Notification): Record<string, string> {
  const subject = subjectOf(request);
  if (subject === undefined) return { "mcp-method": request.method };
  return { "mcp-method": request.method, "mcp-name": encode(subject) };
}

export function checkStandardHeaders(request: Notification, headers: JsonObject): void {
  if (headers["mcp-protocol-version"] === undefined) throw mismatch("mcp-protocol-version");
  if (headers["mcp-method"] !== request.method) throw mismatch("mcp-method");
  const subject = subjectOf(request);
  if (subject !== undefined && decode(headers["mcp-name"]) !== subject) throw mismatch("mcp-name");
}

export function mirrorsArguments(inputSchema: JsonObject): boolean {
  return mirroredArguments(inputSchema, undefined).length > 0;
}

/** The `Mcp-Param-*` headers that a tool's `x-mcp-header` annotations ask for. */
export function paramHeaders(inputSchema: JsonObject, args: unknown): Record<string, string> {
  const headers: Record<string, string> = {};
  for (const [name, value] of mirroredArguments(inputSchema, args)) {
    if (value != null && typeof value !== "object") headers[name] = encode(headerText(value));
  }
  return headers;
}

export function checkParamHeaders(inputSchema: JsonObject, args: unknown, headers: JsonObject): void {
  for (const [name, value] of mirroredArguments(inputSchema, args)) {
    if (!headerMatches(headers[name], value)) throw mismatch(name);
  }
}

function headerMatches(header: unknown, value: unknown): boolean {
  if (value == null) return header === undefined;
  const text = decode(header);
  if (text === undefined) return false;
  if (typeof value !== "object" && [scalarText(value), headerText(value)].includes(text)) return true;
  const number = isLongInteger(value) ? undefined : rounded(value);
  return typeof number === "number" && /^-?\d+(\.\d+)?$/.test(text) && Number(text) === number;
}

/** Servers compare a header with the number that they parsed, so `42.0` is mirrored as 42. */
function headerText(value: unknown): string {
  return scalarText(isLongInteger(value) ? value : rounded(value));
}

function isLongInteger(value: unknown): boolean {
  return isUnsafeInteger(literalOf(value) ?? "");
}

function mirroredArguments(schema: JsonObject, args: unknown): Array<[header: string, value: unknown]> {
  const found: Array<[string, unknown]> = [];
  for (const [key, property] of Object.entries(objectOf(schema.properties))) {
    if (!isObject(property)) continue;
    const value = isObject(args) && Object.hasOwn(args, key) ? args[key] : undefined;
    const name = property["x-mcp-header"];
    if (typeof name === "string" && HEADER_TOKEN.test(name)) {
      found.push([PARAM_HEADER_PREFIX + name.toLowerCase(), value]);
    }
    if (property.properties) found.push(...mirroredArguments(property, value));
  }
  return found;
}

function encode(value: string): string {
  if (PLAIN_VALUE.test(value) && !ENCODED_VALUE.test(value)) return value;
  return `=?base64?${Buffer.from(value).toString("base64")}?=`;
}

function decode(header: unknown): string | undefined {
  if (typeof header !== "string" || /[^\t\x20-\x7e]/.test(header)) return undefined;
  const encoded = ENCODED_VALUE.exec(header)?.[1];
  if (encoded === undefined) return header;
  const bytes = Buffer.from(encoded, "base64");
  // Node's decoder skips what is not Base64, which the specification has us refuse.
  return bytes.toString("base64") === encoded ? bytes.toString() : undefined;
}

function mismatch(header: string): RpcError {
  return new RpcError({
    code: ErrorCode.headerMismatch,
    message: `The ${header} header is missing or does not match the request's body.`,
  });
}
