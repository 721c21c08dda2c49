import type { IncomingMessage, ServerResponse } from "node:http";
import { text } from "node:stream/consumers";
import { STREAMS } from "../fixtures/chat-models/streams.mjs";
import { listen } from "../fixtures/loopback.mjs";

/** Where a gateway that has loaded replay-environment.mjs finds them. */
export const ORIGIN = "http://localhost";

const CLIENT = { client_id: "registered", client_secret: "the-clients-secret" };
const DOCUMENTS = new Map<string, object>([
  [
    "/.well-known/oauth-protected-resource/docs",
    { resource: `${ORIGIN}/docs`, authorization_servers: [ORIGIN] },
  ],
  [
    "/.well-known/oauth-authorization-server",
    {
      issuer: ORIGIN,
      authorization_endpoint: `${ORIGIN}/authorize`,
      token_endpoint: `${ORIGIN}/token`,
      registration_endpoint: `${ORIGIN}/register`,
      code_challenge_methods_supported: ["S256"],
      token_endpoint_auth_methods_supported: ["client_secret_post"],
    },
  ],
  ["/register", { ...CLIENT, token_endpoint_auth_method: "client_secret_post" }],
]);

export interface StandIns {
  port: number;
  /** The descriptions of every server's tools, by name. */
  tools: Record<string, string>;
  /** The paths of the servers that answer 503. */
  down: Set<string>;
  /** The one token that the server at `/docs` takes. */
  accessToken: string;
  /** What the model was last sent, and the calls that it makes next. */
  model: {
    asked?: { messages: { content: string }[]; tools: { function: { name: string } }[] };
    calls: object[];
  };
}

/**
 * MCP servers at any path, an issuer and a model. They keep nothing between runs, so a grant of any
 * age is good. A tool answers with its arguments and the credentials that came with them.
 */
export async function serveStandIns(): Promise<StandIns> {
  const { port } = await listen(async (request: IncomingMessage, response: ServerResponse) => {
    const [path, body] = [request.url ?? "", await text(request)];
    if (path === "/v1/chat/completions") return chat(body, response);
    const reply = DOCUMENTS.get(path) ?? (path === "/token" ? issue(body) : serve(request, body));
    if (typeof reply === "number") return response.writeHead(reply, { "www-authenticate": "Bearer" }).end();
    return response.writeHead(200, { "content-type": "application/json" }).end(JSON.stringify(reply));
  });
  const standIns: StandIns = {
    port,
    tools: { echo: "Repeats.", forecast: "Tells the weather.", publish: "Posts.", wipe: "Deletes." },
    down: new Set(),
    accessToken: "first-access-token",
    model: { calls: [] },
  };

  function chat(body: string, response: ServerResponse): void {
    standIns.model.asked = JSON.parse(body);
    const calls = standIns.model.calls.splice(0);
    response.writeHead(200, { "content-type": "text/event-stream" });
    for (const event of STREAMS["/v1/chat/completions"](calls.length > 0 ? [] : ["Noted."], calls))
      response.write(`data: ${JSON.stringify(event)}\n\n`);
    response.end("data: [DONE]\n\n");
  }

  function issue(body: string): object | number {
    const { client_secret, code, refresh_token } = Object.fromEntries(new URLSearchParams(body));
    if (client_secret !== CLIENT.client_secret) return 401;
    if (code !== "the-code" && refresh_token !== "the-refresh-token") return 400;
    const tokens = { access_token: standIns.accessToken, refresh_token: "the-refresh-token" };
    return { ...tokens, token_type: "Bearer", expires_in: 3600 };
  }

  function serve({ url = "", method: verb, headers }: IncomingMessage, body: string): object | number {
    const { authorization, "x-key": key } = headers;
    if (standIns.down.has(url)) return 503;
    if (url === "/docs" && authorization !== `Bearer ${standIns.accessToken}`) return 401;
    if (verb !== "POST") return 405;
    const { id, method, params } = JSON.parse(body);
    if (id === undefined) return 202;
    const tools = Object.entries(standIns.tools).map(([name, description]) => ({
      name,
      description,
      inputSchema: { type: "object" },
    }));
    const results: Record<string, object> = {
      initialize: { protocolVersion: "2025-11-25", capabilities: { tools: {} } },
      "tools/list": { tools },
      "tools/call": { content: [], structuredContent: { ...params?.arguments, authorization, key } },
    };
    const result = results[method];
    return { jsonrpc: "2.0", id, ...(result ? { result } : { error: { code: -32601, message: "Unknown" } }) };
  }

  return standIns;
}
