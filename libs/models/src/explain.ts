import { maskSecrets } from "@toolyard/config";
import { APICallError, RetryError } from "ai";

const MAX_EXPLANATION = 500;

/** Says what went wrong with a request, with the key masked. */
export function explain(thrown: unknown, key: string): string {
  const error = RetryError.isInstance(thrown) ? thrown.lastError : thrown;
  const status = APICallError.isInstance(error) && error.statusCode ? `HTTP ${error.statusCode}: ` : "";
  return status + maskSecrets(reasonOf(error), [key]).slice(0, MAX_EXPLANATION);
}

/** The provider's own words. The client library finds them only in a body that has OpenAI's shape. */
export function reasonOf(error: unknown): string {
  const isRefusal = APICallError.isInstance(error) && (error.statusCode ?? 0) >= 400;
  // An error in the middle of a stream is the provider's own object.
  return (isRefusal && reasonIn(error.responseBody)) || reasonIn(error) || String(JSON.stringify(error));
}

function reasonIn(body: unknown): string {
  if (typeof body === "string") return reasonInText(body.trim());
  // Gemini sends a list of errors.
  if (Array.isArray(body)) return body.map(reasonIn).filter(Boolean).join("; ");
  if (typeof body !== "object" || body === null) return "";
  const { error, message, detail, msg, metadata } = Object(body);
  const inner = typeof error === "string" ? [message, error] : [error, message];
  const own = [...inner, detail, msg].map(reasonIn).find(Boolean);
  // OpenRouter says "Provider returned error", and passes that provider's body on.
  return [own, reasonIn(metadata?.raw)].filter(Boolean).join(": ");
}

function reasonInText(text: string): string {
  // A proxy's HTML page says no more than its status does.
  if (/^<(?:!doctype|html)/i.test(text)) return "";
  try {
    return (/^[[{]/.test(text) && reasonIn(JSON.parse(text))) || text;
  } catch {
    return text;
  }
}
