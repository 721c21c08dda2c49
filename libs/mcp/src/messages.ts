import { type ErrorObject, isObject, type JsonObject, type JsonShape } from "@toolyard/base";

export type Id = string | number;

export interface Notification {
  method: string;
  params?: JsonObject;
}

export interface Request extends Notification {
  id: Id;
}

export type Outcome = { result: JsonObject } | { error: ErrorObject };

export type Response = Outcome & { id?: Id | null };

export type Message = Request | Notification | Response;

/** Checks the JSON-RPC envelope and nothing inside it. */
export function isMessage(value: unknown): value is Message {
  if (!isObject(value) || value.jsonrpc !== "2.0") return false;
  if ("method" in value) {
    const hasValidParams = value.params == null || isObject(value.params);
    return typeof value.method === "string" && hasValidParams && (value.id === undefined || isId(value.id));
  }
  if (isObject(value.result)) return isId(value.id) && (!value.error || isError(value.error));
  return isError(value.error);
}

function isError(value: unknown): boolean {
  return isObject(value) && Number.isFinite(value.code);
}

export function isId(value: unknown): value is Id {
  return typeof value === "string" || Number.isFinite(value);
}

export function isRequest(message: Message): message is Request {
  return "method" in message && "id" in message;
}

export function isResponse(message: Message): message is Response {
  return !("method" in message);
}

/** The error of a response. Some servers send `error: null` beside a result, or the reverse. */
export function errorOf(outcome: Outcome): ErrorObject | undefined {
  return "error" in outcome && outcome.error ? outcome.error : undefined;
}

const BLOCK: JsonShape = { text: "raw", data: "raw", blob: "raw", resource: { text: "raw", blob: "raw" } };

/** The parts of a large request that are passed on unparsed. */
export const REQUEST_SHAPE: JsonShape = { params: { arguments: "raw" } };

/** The parts of a server's large message that are passed on unparsed, and the lists that it may hold. */
export const RESPONSE_SHAPE: JsonShape = {
  result: {
    structuredContent: "raw",
    content: BLOCK,
    // A task of 2026-07-28 has its tool's result inside its own.
    result: { structuredContent: "raw", content: BLOCK },
    contents: BLOCK,
    messages: { content: BLOCK },
    tools: "list",
    prompts: "list",
    resources: "list",
    resourceTemplates: "list",
  },
};
