import { ApiError, BASE, send } from "../../api/client.ts";
import { messagesOf } from "../../api/events.ts";
import { type JsonObject, objectOf, stringOf } from "../../api/json.ts";

export interface CallListener {
  signal: AbortSignal;
  onProgress(progress: JsonObject): void;
  /** Resolves with the answer to an elicitation. */
  ask(question: JsonObject): Promise<JsonObject>;
}

/** Session ids by server. A session lasts as long as the page, so a server keeps its state between runs. */
const sessions = new Map<string, string>();
let nextId = 1;

/** Calls a tool over MCP, which alone carries progress and questions. */
export async function callTool(
  server: string,
  name: string,
  args: JsonObject,
  listener: CallListener,
): Promise<JsonObject> {
  const post = (message: JsonObject): Promise<Response> => {
    const session = sessions.get(server);
    return send(`${BASE}/api/v1/servers/${encodeURIComponent(server)}/mcp`, {
      method: "POST",
      signal: listener.signal,
      headers: {
        "content-type": "application/json",
        accept: "application/json, text/event-stream",
        ...(session && { "mcp-session-id": session }),
      },
      body: JSON.stringify({ jsonrpc: "2.0", ...message }),
    });
  };
  async function start(): Promise<Response> {
    if (!sessions.has(server)) {
      const params = {
        protocolVersion: "2025-11-25",
        capabilities: { elicitation: { form: {}, url: {} } },
        clientInfo: { name: "toolyard-console", version: "1" },
      };
      const { headers } = await post({ id: 0, method: "initialize", params });
      sessions.set(server, headers.get("mcp-session-id") ?? "");
    }
    const params = { name, arguments: args, _meta: { progressToken: 1 } };
    return post({ id: nextId++, method: "tools/call", params });
  }

  const response = await start().catch((error) => {
    // A request for a session that has ended was not run.
    if (error instanceof ApiError && error.status === 404 && sessions.delete(server)) return start();
    throw error;
  });
  for await (const { id, method, params, result, error } of messagesOf(response, listener.signal)) {
    if (method === "notifications/progress") listener.onProgress(objectOf(params));
    // If the answer cannot be sent, the call's own stream says so.
    else if (method === "elicitation/create")
      void listener
        .ask(objectOf(params))
        .then((answer) => post({ id, result: answer }))
        .catch(() => {});
    else if (error) throw new Error(stringOf(objectOf(error).message));
    else if (result) return objectOf(result);
  }
  throw new Error("The connection ended before the result. The call's outcome is unknown.");
}
