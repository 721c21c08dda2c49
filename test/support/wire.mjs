import { EventSourceParserStream } from "eventsource-parser/stream";
import { CLIENT_TOKEN } from "./api-client.mjs";

/** The JSON-RPC messages of a response, whether it is JSON or an event stream. */
export async function* messagesOf(response) {
  if (!response.headers.get("content-type")?.includes("event-stream")) {
    const text = await response.text();
    if (text) yield* [JSON.parse(text)].flat();
    return;
  }
  const events = response.body
    .pipeThrough(new TextDecoderStream())
    .pipeThrough(new EventSourceParserStream());
  for await (const { data } of events) if (data) yield JSON.parse(data);
}

/**
 * A client that sends and shows exactly what is on the wire, where an SDK's would drop unknown
 * fields. In the legacy era it opens a session, unless it is given one.
 */
export async function openWire(era, url, { token = CLIENT_TOKEN, capabilities = {}, session, name } = {}) {
  const headers = {
    authorization: `Bearer ${token}`,
    accept: "application/json, text/event-stream",
    "content-type": "application/json",
  };
  let nextId = 1;

  /** Resolves with the HTTP response. */
  function post(message, { signal, headers: extra } = {}) {
    const sent = { jsonrpc: "2.0", ...message };
    const mirrored = {};
    if (era === "modern") {
      const _meta = {
        "io.modelcontextprotocol/protocolVersion": "2026-07-28",
        "io.modelcontextprotocol/clientCapabilities": capabilities,
        ...(name && { "io.modelcontextprotocol/clientInfo": { name, version: "1" } }),
        ...message.params?._meta,
      };
      sent.params = { ...message.params, _meta };
      Object.assign(mirrored, { "mcp-protocol-version": "2026-07-28", "mcp-method": message.method });
      const subject = message.params?.name ?? message.params?.uri ?? message.params?.taskId;
      if (subject !== undefined)
        mirrored["mcp-name"] = `=?base64?${Buffer.from(subject).toString("base64")}?=`;
    }
    const body = JSON.stringify(sent);
    return fetch(url, { method: "POST", signal, headers: { ...headers, ...mirrored, ...extra }, body });
  }

  /** Resolves with the JSON-RPC response. `onMessage` gets each message that comes before it. */
  async function request(method, params, { id = nextId++, onMessage, ...options } = {}) {
    for await (const message of messagesOf(await post({ id, method, params }, options))) {
      if (message.method === undefined) return message;
      await onMessage?.(message);
    }
  }

  async function result(method, params, options) {
    const response = await request(method, params, options);
    if (!response?.result) throw new Error(`${method} failed: ${JSON.stringify(response)}`);
    return response.result;
  }

  const wire = {
    headers,
    post,
    request,
    result,
    call: (name, args = {}, options = {}) => result("tools/call", { name, arguments: args }, options),
    tools: async () => (await result("tools/list")).tools,
    end: () => fetch(url, { method: "DELETE", headers }),
  };
  if (session) headers["mcp-session-id"] = session;
  if (session || era === "modern") return wire;

  const params = {
    protocolVersion: "2025-11-25",
    capabilities,
    clientInfo: { name: name ?? "test", version: "1" },
  };
  const response = await post({ id: 0, method: "initialize", params });
  if (!response.ok) throw new Error(`initialize failed: ${await response.text()}`);
  headers["mcp-session-id"] = response.headers.get("mcp-session-id");
  for await (const message of messagesOf(response)) wire.initializeResult = message.result;
  await post({ method: "notifications/initialized" });
  return wire;
}
