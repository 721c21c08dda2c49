import { ApiError, BASE, send } from "../../api.ts";
import { messagesOf } from "../../events.ts";
import { type JsonObject, objectOf, stringOf } from "../../json.ts";

export interface Watcher {
  signal: AbortSignal;
  onProgress(progress: JsonObject): void;
  /** Resolves with the answer to an elicitation. */
  ask(question: JsonObject): Promise<JsonObject>;
}

/** By server. A session lasts as long as the page, so that a server with state keeps it between runs. */
const sessions = new Map<string, string>();
let nextId = 1;

/** Calls a tool over MCP, which alone carries progress and questions. */
export async function callTool(
  server: string,
  name: string,
  args: JsonObject,
  watcher: Watcher,
): Promise<JsonObject> {
  const post = (message: JsonObject): Promise<Response> => {
    const session = sessions.get(server);
    return send(`${BASE}/api/v1/servers/${encodeURIComponent(server)}/mcp`, {
      method: "POST",
      signal: watcher.signal,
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
      sessions.set(
        server,
        (await post({ id: 0, method: "initialize", params })).headers.get("mcp-session-id") ?? "",
      );
    }
    return post({
      id: nextId++,
      method: "tools/call",
      params: { name, arguments: args, _meta: { progressToken: 1 } },
    });
  }

  const response = await start().catch((error) => {
    // A request for a session that has ended was not run.
    if (error instanceof ApiError && error.status === 404 && sessions.delete(server)) return start();
    throw error;
  });
  for await (const { id, method, params, result, error } of messagesOf(response, watcher.signal)) {
    if (method === "notifications/progress") watcher.onProgress(objectOf(params));
    // If the answer cannot be sent, the call's own stream says so.
    else if (method === "elicitation/create")
      void watcher
        .ask(objectOf(params))
        .then((answer) => post({ id, result: answer }))
        .catch(() => {});
    else if (error) throw new Error(stringOf(objectOf(error).message));
    else if (result) return objectOf(result);
  }
  throw new Error("The connection ended before the result. The call's outcome is unknown.");
}
