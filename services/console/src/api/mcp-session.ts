import { ApiError, BASE, send } from "./client.ts";
import { messagesOf } from "./events.ts";
import { type JsonObject, objectOf, stringOf } from "./json.ts";

const INITIALIZE = JSON.stringify({
  protocolVersion: "2025-11-25",
  capabilities: {
    elicitation: { form: {}, url: {} },
    extensions: { "io.modelcontextprotocol/ui": { mimeTypes: ["text/html;profile=mcp-app"] } },
  },
  clientInfo: { name: "toolyard-console", version: "1" },
});

export interface RequestListener {
  signal?: AbortSignal;
  onProgress?(progress: JsonObject): void;
  /** Resolves with the reply to an elicitation, as JSON text. */
  ask?(question: JsonObject): Promise<string>;
}

/** Session ids by server. A session lasts as long as the tab, so a server keeps its state between runs. */
const sessions = new Map<string, Promise<string>>();
let nextId = 1;

/** Sends a request over MCP, which alone carries progress and questions. `params` is JSON text, sent as it is. */
export async function requestOf(
  server: string,
  method: string,
  params: string,
  listener: RequestListener = {},
): Promise<JsonObject> {
  const {
    signal = new AbortController().signal,
    onProgress,
    ask = async () => '{"action":"decline"}',
  } = listener;
  const post = async (members: string): Promise<Response> =>
    postTo(server, members, await sessionOf(server), signal);
  const start = (): Promise<Response> =>
    post(`"id":${nextId++},"method":${JSON.stringify(method)},"params":${params}`);
  const response = await start().catch((error) => {
    // A request for a session that has ended was not run.
    if (error instanceof ApiError && error.status === 404 && sessions.delete(server)) return start();
    throw error;
  });
  for await (const message of messagesOf(response, signal)) {
    if (message.error) throw new Error(stringOf(objectOf(message.error).message));
    if (message.result) return objectOf(message.result);
    if (message.method === "notifications/progress") onProgress?.(objectOf(message.params));
    // If the reply cannot be sent, the call's own stream says so.
    if (message.method === "elicitation/create")
      ask(objectOf(message.params))
        .then((reply) => post(`"id":${JSON.stringify(message.id)},"result":${reply}`))
        .catch(() => {});
  }
  throw new Error("The connection ended before the result. The call's outcome is unknown.");
}

function sessionOf(server: string): Promise<string> {
  const session =
    sessions.get(server) ??
    postTo(server, `"id":0,"method":"initialize","params":${INITIALIZE}`).then(
      ({ headers }) => headers.get("mcp-session-id") ?? "",
    );
  sessions.set(server, session);
  session.catch(() => sessions.delete(server));
  return session;
}

function postTo(server: string, members: string, session?: string, signal?: AbortSignal): Promise<Response> {
  return send(`${BASE}/api/v1/servers/${encodeURIComponent(server)}/mcp`, {
    method: "POST",
    signal,
    headers: {
      "content-type": "application/json",
      accept: "application/json, text/event-stream",
      ...(session && { "mcp-session-id": session }),
    },
    body: `{"jsonrpc":"2.0",${members}}`,
  });
}
