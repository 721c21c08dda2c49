import type { JSONValue, ProviderMetadata } from "ai";

/** A message in a form that is independent of the provider, so that a chat can move between providers. */
export type Message = { role: "user"; text: string } | AssistantMessage;

export interface AssistantMessage {
  role: "assistant";
  text: string;
  calls: CompletedCall[];
  replay?: Replay;
}

/** What a model needs back of its own reply, such as its signed reasoning. It is stored, and shown to nobody. */
export interface Replay {
  /** The provider's name and the model's. */
  model: string;
  /** The reply's parts in their order. Texts and calls stand for the message's own, in turn. */
  parts: ReplayPart[];
  /** Fields of a Chat Completions message, such as `reasoning_content`. */
  fields?: Record<string, JSONValue>;
  /** Whether the provider refused the replays of earlier messages, which are then no longer sent. */
  dropsEarlier?: boolean;
}

export type ReplayPart = { options?: ProviderMetadata } & (
  | { type: "reasoning"; text: string }
  | { type: "text"; length: number }
  | { type: "call"; id: string }
);

export interface CompletedCall {
  /** Toolyard's own id, since one provider's ids are not valid at another. */
  id: string;
  /** The tool's name in the catalog, or what the model wrote if that named no tool. */
  name: string;
  server?: string;
  originalName?: string;
  arguments: unknown;
  output: string;
  isError: boolean;
  /** For a search that succeeded, the catalog names of the tools that it found. */
  found?: string[];
}

export interface ModelTool {
  name: string;
  server: string;
  originalName: string;
  description: string;
  inputSchema: object;
}

/** What a model may call in one step. */
export interface ToolSet {
  /** The tools that are always listed. */
  alwaysLoaded: ModelTool[];
  /** The tools that searches have loaded. */
  loaded: ModelTool[];
  search?: { name: string; description: string; inputSchema: Record<string, unknown>; isNative: boolean };
  describeServer(server: string): string;
}

/** A call as the model made it. With neither `tool` nor `isSearch`, it matched nothing in the tool set. */
export interface ToolCall {
  requestedName: string;
  arguments: unknown;
  argumentsText?: string;
  tool?: ModelTool;
  isSearch?: boolean;
}
