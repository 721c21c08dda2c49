import { messageOf, objectOf } from "@toolyard/base";
import { readSecret } from "@toolyard/config";
import { bareToken } from "@toolyard/http-server";
import { Agent, request } from "undici";
import { baseUrlOf } from "../options/gateway-url.ts";
import { UsageError } from "../output/exit.ts";
import type { Connection } from "./api-client.ts";

/** Connects to a running gateway over HTTP. */
export function remoteGateway(url: string, tokenFlag: string | undefined): Connection {
  const base = baseUrlOf(url, "The gateway's URL (--url, TOOLYARD_URL)");
  const token = bareToken(tokenFlag ?? readSecret(process.env, "TOOLYARD_TOKEN") ?? "");
  if (!token) throw new UsageError(`The gateway at ${base} needs its token. Set TOOLYARD_TOKEN.`);
  if (/[^\x21-\x7e]/.test(token)) {
    throw new UsageError("The gateway's token has a space or a character that no token has. Copy it again.");
  }
  // The gateway's deadline is the only one, however long a tool may run.
  const dispatcher = new Agent({ headersTimeout: 0, bodyTimeout: 0 });

  async function exchange(to: string, { method, headers, body, signal }: RequestInit) {
    try {
      const reply = await request(to, {
        method,
        headers: new Headers(headers),
        body: body?.toString(),
        dispatcher,
        signal,
      });
      const isStream = reply.headers["content-type"]?.includes("event-stream");
      const content = isStream ? ReadableStream.from(reply.body) : await reply.body.text();
      return { status: reply.statusCode, headers: reply.headers, content };
    } catch (error) {
      const { code } = objectOf(error);
      const wasSent = method !== "GET" && (code === "UND_ERR_SOCKET" || code === "ECONNRESET");
      const outcome = wasSent ? " What was asked may have been done, and was not sent again." : "";
      throw new Error(`The gateway at ${base} did not answer: ${messageOf(error) || code}.${outcome}`);
    }
  }

  return {
    base,
    headers: { authorization: `Bearer ${token}` },
    async send(to, init) {
      const { status, headers, content } = await exchange(to, init);
      if (status === 204 || /json|event-stream/.test(String(headers["content-type"]))) {
        return new Response(content || null, { status });
      }
      const advice = headers.location ? `It redirects to ${headers.location}` : "Is Toolyard running there?";
      throw new Error(`${base} answered HTTP ${status}, and not as a gateway does. ${advice}`);
    },
  };
}
