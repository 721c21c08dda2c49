import { Failure, LARGE_JSON_BYTES, parseJson, parseJsonBytes } from "@toolyard/base";
import { ErrorCode, RESPONSE_SHAPE } from "@toolyard/mcp";

const EDGE_BYTES = 200;
const VERSION = String.raw`"jsonrpc"\s*:\s*"2\.0"`;
/** Toolyard's ids are whole numbers, and a response has its id either before or after its outcome. */
const RESPONSE_START = new RegExp(
  String.raw`^\W*\{\s*(?:(?:${VERSION}|"id"\s*:\s*(\d+))\s*,\s*)*"(?:result|error)"`,
);
const RESPONSE_END = new RegExp(String.raw`"id"\s*:\s*(\d+)\s*(?:,\s*${VERSION}\s*)?\}\s*$`);

/**
 * Parses a server's message, and returns a promise only if it is large. Servers print banners and send empty
 * events, so text that is not JSON gives `undefined`.
 */
export function parseMessage(message: string | Buffer, maxListValues?: number): unknown | Promise<unknown> {
  if (message.length >= LARGE_JSON_BYTES) {
    const bytes = typeof message === "string" ? Buffer.from(message) : message;
    return parseJsonBytes(bytes, RESPONSE_SHAPE, maxListValues).catch((error) => refusalOf(bytes, error));
  }
  // `trim` also removes a byte order mark.
  const text = message.toString().trim();
  try {
    // An exception is slow, and a server can print a great many lines.
    return text.startsWith("{") && text.endsWith("}") ? parseJson(text) : undefined;
  } catch (error) {
    return refusalOf(Buffer.from(text), error);
  }
}

/** A response that is over a limit becomes an error, so that its call does not wait for the deadline. */
function refusalOf(bytes: Buffer, cause: unknown): unknown {
  if (!(cause instanceof Failure)) return undefined;
  const start = RESPONSE_START.exec(bytes.subarray(0, EDGE_BYTES).toString());
  const id = start && (start[1] ?? RESPONSE_END.exec(bytes.subarray(-EDGE_BYTES).toString())?.[1]);
  const error = { code: ErrorCode.internal, message: `The server's reply was refused. ${cause.message}` };
  return id ? { jsonrpc: "2.0", id: Number(id), error } : undefined;
}
