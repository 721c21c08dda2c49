import { Failure, type JsonObject, literalOf, RawJson, RpcError, rawValuesIn } from "@toolyard/base";
import { MASK, maskForms, printedFormsOf } from "@toolyard/config";
import type { CallerChannel } from "@toolyard/mcp";
import type { Subscriber } from "../calls/call.ts";
import { mayContain } from "./raw-search.ts";

/** The fields in which MCP carries bytes as base64. */
const BINARY_FIELDS = new Set(["blob", "data"]);
const TOO_LARGE_TO_MASK =
  "The call ran, but its result was dropped. It seems to hold one of the team's credentials, and has too many values for that to be masked.";

/** Masks the credentials that Toolyard gave a server, in that server's messages. */
export class CredentialMask {
  readonly #credentials: () => string[];

  /** The credentials are read for each message, since a token can be renewed during a call. */
  constructor(credentials: () => string[]) {
    this.#credentials = credentials;
  }

  /** Returns the same object if there is nothing to mask in it. */
  apply<Value>(value: Value, clean?: Set<RawJson>): Value {
    const credentials = this.#credentials();
    return credentials.length === 0 ? value : (masked(value, printedFormsOf(credentials), clean) as Value);
  }

  /** A `requestState` must return to the server as it is, and reaches the client only sealed. */
  async result(result: JsonObject): Promise<JsonObject> {
    const forms = printedFormsOf(this.#credentials());
    if (forms.length === 0) return result;
    const clean = new Set<RawJson>();
    for (const raw of rawValuesIn(result)) {
      if (!(await mayContain(raw, forms))) clean.add(raw);
      else if (!raw.canExpand) throw new Failure("result_dropped", TOO_LARGE_TO_MASK);
    }
    const safe = this.apply(result, clean);
    const hasState = safe !== result && result.resultType === "input_required";
    return hasState ? { ...safe, requestState: result.requestState } : safe;
  }

  error(error: unknown): unknown {
    return error instanceof RpcError ? new RpcError(this.apply(error.error), error.retryAfterSeconds) : error;
  }

  subscriber(subscriber: Subscriber): Subscriber {
    return { signal: subscriber.signal, notify: (message) => subscriber.notify(this.apply(message)) };
  }

  channel(caller: CallerChannel): CallerChannel {
    const { signal, notify } = this.subscriber(caller);
    return { signal, notify, ask: (round, withdrawn) => caller.ask(this.apply(round), withdrawn) };
  }
}

/** `clean` has the raw values that are known to hold no credential. Any other is expanded. */
function masked(value: unknown, forms: string[], clean?: Set<RawJson>, field = ""): unknown {
  if (value instanceof RawJson)
    return clean?.has(value) ? value : masked(value.expand(), forms, clean, field);
  const digits = typeof value === "number" ? String(value) : literalOf(value);
  // A server may give back a credential of digits as a number. Its mask can only be a string.
  if (digits !== undefined) return forms.includes(digits) ? MASK : value;
  if (typeof value === "string")
    return maskForms(BINARY_FIELDS.has(field) ? maskedBase64(value, forms) : value, forms);
  if (typeof value !== "object" || value === null) return value;
  if (Array.isArray(value)) {
    const items = value.map((item) => masked(item, forms, clean));
    return items.every((item, index) => item === value[index]) ? value : items;
  }
  let isChanged = false;
  const entries = Object.entries(value).map(([key, item]) => {
    const entry = [maskForms(key, forms), masked(item, forms, clean, key)];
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
