/** A conversation in no provider's form, so that it can move between them. */
export type Message =
  { role: "user"; text: string } | { role: "assistant"; text: string; calls: CompletedCall[] };

export interface CompletedCall {
  /** Ours, since one provider's ids are not valid at another. */
  id: string;
  /** The flattened name, or what the model wrote if that named no tool. */
  name: string;
  server?: string;
  originalName?: string;
  arguments: unknown;
  output: string;
  isError: boolean;
  /** For a search that did not fail, the flattened names that it found. */
  found?: string[];
}

export interface OfferedTool {
  name: string;
  server: string;
  originalName: string;
  description: string;
  inputSchema: object;
}

/** What a model may call in one step. */
export interface ToolSet {
  /** Offered whatever has been searched for. */
  standing: OfferedTool[];
  /** The working set. */
  loaded: OfferedTool[];
  search?: { name: string; description: string; inputSchema: Record<string, unknown>; isNative: boolean };
  describeServer(server: string): string;
}

/** A call as the model made it. With neither `tool` nor `isSearch`, it matched nothing in the offer. */
export interface ToolCall {
  written: string;
  arguments: unknown;
  argumentsText?: string;
  tool?: OfferedTool;
  isSearch?: boolean;
}
