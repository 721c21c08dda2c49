import type { Context } from "@opentelemetry/api";

/**
 * OpenTelemetry's `Context`, as a linked list. The API's own writes three functions into each instance, and V8
 * puts those in the old generation, which makes every span slow to garbage-collect.
 */
class LinkedContext implements Context {
  readonly #key: symbol | undefined;
  readonly #value: unknown;
  readonly #rest: Context | undefined;

  constructor(key?: symbol, value?: unknown, rest?: Context) {
    this.#key = key;
    this.#value = value;
    this.#rest = rest;
  }

  getValue(key: symbol): unknown {
    return key === this.#key ? this.#value : this.#rest?.getValue(key);
  }

  setValue(key: symbol, value: unknown): Context {
    return new LinkedContext(key, value, this);
  }

  deleteValue(key: symbol): Context {
    return this.setValue(key, undefined);
  }
}

export const EMPTY_CONTEXT: Context = new LinkedContext();
