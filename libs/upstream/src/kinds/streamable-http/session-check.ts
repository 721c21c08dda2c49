import { stringifyJson } from "@toolyard/base";
import type { HttpClient, HttpReply } from "../../http/http-client.ts";

const CHECK_MS = 5000;
const PING = stringifyJson({ jsonrpc: "2.0", id: "toolyard-session-check", method: "ping" });

/**
 * Some servers answer a session from before their restart with a 5xx, as a server that is only busy or away
 * does too. The session is lost if it fails a ping while the server opens a new one.
 */
export async function isSessionLost(
  client: HttpClient,
  headers: Record<string, string>,
  initialize: string | Buffer,
): Promise<boolean> {
  const signal = AbortSignal.timeout(CHECK_MS);
  async function send(
    method: "POST" | "DELETE",
    own: Record<string, string>,
    body?: string | Buffer,
  ): Promise<HttpReply | undefined> {
    const reply = await client.request({ method, headers: own, body, signal }).catch(() => undefined);
    reply?.body.resume();
    return reply;
  }
  const pingFails = async (): Promise<boolean> => ((await send("POST", headers, PING))?.status ?? 0) >= 500;

  if (!(await pingFails())) return false;
  const { "mcp-session-id": _session, ...sessionless } = headers;
  const opened = (await send("POST", sessionless, initialize))?.headers["mcp-session-id"];
  if (typeof opened !== "string") return false;
  await send("DELETE", { ...headers, "mcp-session-id": opened });
  // The server may have come back between the two requests, with the session still there.
  return pingFails();
}
