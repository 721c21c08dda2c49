import { idleTurn, type JsonObject, objectOf, RpcError, stringOf, unlessAborted } from "@toolyard/base";
import { ErrorCode, isRequest, LATEST_LEGACY_VERSION, type Message } from "@toolyard/mcp";
import { traceContextIn, traceFieldsOf } from "@toolyard/telemetry";
import type { SendOptions, Transport, TransportEvents } from "../../transport/transport.ts";
import type { RestApi } from "./rest-api.ts";

const TOOLS_A_PAGE = 100;

/** Answers a client's requests in this process, as a legacy server would. */
export class OpenApiTransport implements Transport {
  notes: string[] = [];
  readonly #api: Promise<RestApi>;
  readonly #events: TransportEvents;
  readonly #closed = new AbortController();
  #tools: JsonObject[] = [];

  constructor(api: Promise<RestApi>, events: TransportEvents) {
    this.#api = api;
    this.#events = events;
  }

  async send(message: Message, { signal }: SendOptions): Promise<void> {
    if (!isRequest(message)) return;
    const stop = AbortSignal.any([this.#closed.signal, signal ?? []].flat());
    const result = await this.#answer(message.method, objectOf(message.params), stop);
    this.#events.message({ jsonrpc: "2.0", id: message.id, result }, message.id);
  }

  async close(): Promise<void> {
    this.#closed.abort();
  }

  async #answer(method: string, params: JsonObject, signal: AbortSignal): Promise<JsonObject> {
    const api = await this.#api;
    if (method === "initialize")
      return { protocolVersion: LATEST_LEGACY_VERSION, capabilities: { tools: {} } };
    if (method === "ping") return {};
    if (method === "tools/call") {
      // A REST API has no `_meta`, so the trace goes on in its headers.
      const trace = traceContextIn(objectOf(params._meta));
      return api.call(stringOf(params.name), params.arguments, signal, trace ? traceFieldsOf(trace) : {});
    }
    if (method !== "tools/list")
      throw new RpcError({ code: ErrorCode.methodNotFound, message: "Method not found" });
    if (params.cursor === undefined)
      ({ tools: this.#tools, notes: this.notes } = await unlessAborted(api.list(), signal));
    // Other calls get their turn between pages.
    await idleTurn();
    const end = Number(params.cursor ?? 0) + TOOLS_A_PAGE;
    return {
      tools: this.#tools.slice(end - TOOLS_A_PAGE, end),
      ...(end < this.#tools.length && { nextCursor: String(end) }),
    };
  }
}
