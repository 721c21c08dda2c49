import type { JSONValue, ProviderMetadata, TextStreamPart, ToolSet } from "ai";
import type { Replay, ReplayPart } from "./transcript.ts";

type Fields = Record<string, JSONValue>;
type StreamPart = TextStreamPart<ToolSet>;

/** Collects, from one reply's stream, what its provider wants back in later requests. */
export class ReplayRecorder {
  readonly #parts: ReplayPart[] = [];
  readonly #open = new Map<string, ReplayPart>();
  readonly #fields: Fields = {};
  readonly #details: Fields[] = [];

  add(event: StreamPart): void {
    if (event.type === "raw") this.#addDelta(Object(Object(event.rawValue).choices?.[0]?.delta));
    else if (event.type === "tool-call")
      this.#parts.push({ type: "call", id: event.toolCallId, options: optionsOf(event.providerMetadata) });
    else if (event.type === "text-start") this.#start(event.id, { type: "text", length: 0 });
    else if (event.type === "reasoning-start") this.#start(event.id, { type: "reasoning", text: "" });
    if (!/^(?:text|reasoning)-/.test(event.type) || !("id" in event)) return;

    const part = this.#open.get(`${event.type.split("-")[0]} ${event.id}`);
    if (part?.type === "text" && event.type === "text-delta") part.length += event.text.length;
    if (part?.type === "reasoning" && event.type === "reasoning-delta") part.text += event.text;
    if (part && event.providerMetadata) part.options = optionsOf(event.providerMetadata);
  }

  /** Undefined for a reply that is nothing but text. */
  replayOf(model: string, dropsEarlier: boolean): Replay | undefined {
    const fields = { ...this.#fields, ...(this.#details.length > 0 && { reasoning_details: this.#details }) };
    // Reasoning with no signature is a Chat Completions field, which goes back under the name that it came by.
    const parts = this.#parts.filter(({ type, options }) => type !== "reasoning" || options);
    const hasFields = Object.keys(fields).length > 0;
    const isPlain = parts.every(({ type, options }) => type === "text" && !options);
    if (isPlain && !hasFields && !dropsEarlier) return undefined;
    return { model, parts, ...(hasFields && { fields }), ...(dropsEarlier && { dropsEarlier }) };
  }

  #start(id: string, part: ReplayPart): void {
    this.#parts.push(part);
    this.#open.set(`${part.type} ${id}`, part);
  }

  #addDelta(delta: Record<string, JSONValue | undefined>): void {
    for (const name of ["reasoning_content", "reasoning"]) {
      if (typeof delta[name] === "string") this.#fields[name] = `${this.#fields[name] ?? ""}${delta[name]}`;
    }
    if (delta.extra_content) this.#fields.extra_content = delta.extra_content;
    if (Array.isArray(delta.reasoning_details))
      for (const piece of delta.reasoning_details) this.#addDetail(Object(piece));
  }

  /** OpenRouter streams a block in pieces, and its signature is valid only for the whole text. */
  #addDetail(piece: Fields): void {
    const last = this.#details.at(-1);
    const textField = { "reasoning.text": "text", "reasoning.summary": "summary" }[String(piece.type)];
    if (!textField || !last || last.type !== piece.type || last.index !== piece.index || last.signature) {
      this.#details.push({ ...piece });
      return;
    }
    const text = `${last[textField] ?? ""}${piece[textField] ?? ""}`;
    Object.assign(last, Object.fromEntries(Object.entries(piece).filter(([, value]) => value)), {
      [textField]: text,
    });
  }
}

/** OpenAI's item ids are left out, since they refer to items that it was told not to store. */
function optionsOf({ anthropic, openai, compatible }: ProviderMetadata = {}): ProviderMetadata | undefined {
  if (anthropic?.signature || anthropic?.redactedData) return { anthropic };
  if (compatible?.thoughtSignature) return { google: { thoughtSignature: compatible.thoughtSignature } };
  const { reasoningEncryptedContent, phase } = openai ?? {};
  if (reasoningEncryptedContent) return { openai: { reasoningEncryptedContent } };
  return phase ? { openai: { phase } } : undefined;
}
