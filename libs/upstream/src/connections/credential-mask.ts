import { type JsonObject, literalOf, RpcError } from "@toolyard/base";
import { MASK, maskForms, printedFormsOf } from "@toolyard/config";
import type { CallerChannel } from "@toolyard/mcp";
import type { Subscriber } from "../calls/call.ts";

/** The fields in which MCP carries bytes as base64. */
const BINARY_FIELDS = new Set(["blob", "data"]);

/** Masks the credentials that Toolyard gave a server, in that server's messages. */
export class CredentialMask {
  readonly #credentials: () => string[];

  /** The credentials are read for each message, since a token can be renewed during a call. */
  constructor(credentials: () => string[]) {
    this.#credentials = credentials;
  }

  /** Returns the same object if there is nothing to mask in it. */
  apply<Value>(value: Value): Value {
    const credentials = this.#credentials();
    return credentials.length === 0 ? value : (masked(value, printedFormsOf(credentials)) as Value);
  }

  /** A `requestState` must return to the server as it is, and reaches the client only sealed. */
  result(result: JsonObject): JsonObject {
    const safe = this.apply(result);
    const hasState = safe !== result && result.resultType === "input_required";
    return hasState ? { ...safe, requestState: result.requestState } : safe;
  }

  error(error: unknown): unknown {
    return error instanceof RpcError ? new RpcError(this.apply(error.error)) : error;
  }

  subscriber(subscriber: Subscriber): Subscriber {
    return { signal: subscriber.signal, notify: (message) => subscriber.notify(this.apply(message)) };
  }

  channel(caller: CallerChannel): CallerChannel {
    const { signal, notify } = this.subscriber(caller);
    return { signal, notify, ask: (round, withdrawn) => caller.ask(this.apply(round), withdrawn) };
  }
}

function masked(value: unknown, forms: string[], field = ""): unknown {
  const digits = typeof value === "number" ? String(value) : literalOf(value);
  // A server may give back a credential of digits as a number. Its mask can only be a string.
  if (digits !== undefined) return forms.includes(digits) ? MASK : value;
  if (typeof value === "string")
    return maskForms(BINARY_FIELDS.has(field) ? maskedBase64(value, forms) : value, forms);
  if (typeof value !== "object" || value === null) return value;
  if (Array.isArray(value)) {
    const items = value.map((item) => masked(item, forms));
    return items.every((item, index) => item === value[index]) ? value : items;
  }
  let isChanged = false;
  const entries = Object.entries(value).map(([key, item]) => {
    const entry = [maskForms(key, forms), masked(item, forms, key)];
    isChanged ||= entry[0] !== key || entry[1] !== item;
    return entry;
  });
  return isChanged ? Object.fromEntries(entries) : value;
}

/** Latin-1 gives each byte a character of its own, so the bytes around a credential are kept. */
function maskedBase64(encoded: string, forms: string[]): string {
  const bytes = Buffer.from(encoded, "base64").toString("latin1");
  const formsAsBytes = forms.map((form) => Buffer.from(form).toString("latin1"));
  const safe = maskForms(bytes, formsAsBytes);
  return safe === bytes ? encoded : Buffer.from(safe, "latin1").toString("base64");
}
