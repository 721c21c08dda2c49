import { objectOf } from "@toolyard/base";
import { HttpAgent, networkReasonOf } from "@toolyard/http-client";
import { baseUrlOf, GATEWAY_URL } from "../options/gateway-url.ts";
import type { ClientFlags, Connection } from "./api-client.ts";
import { tokenSourceOf } from "./credentials.ts";

/** Connects to a running gateway over HTTP. */
export function remoteGateway(url: string, flags: ClientFlags): Connection {
  const base = baseUrlOf(url, GATEWAY_URL);
  const tokenOf = tokenSourceOf(base, flags);
  // The gateway's deadline is the only one, however long a tool may run.
  const agent = new HttpAgent();

  async function exchange(to: string, { method = "GET", headers, body, signal }: RequestInit) {
    const sent = new Headers(headers);
    sent.set("authorization", `Bearer ${await tokenOf()}`);
    try {
      const reply = await agent.request(new URL(to), {
        method,
        headers: Object.fromEntries(sent),
        body: body?.toString(),
        signal,
      });
      const isStream = reply.headers["content-type"]?.includes("event-stream");
      const content = isStream ? ReadableStream.from(reply.body) : await reply.body.text();
      return { status: reply.statusCode, headers: reply.headers, content };
    } catch (error) {
      const { code } = objectOf(error);
      const wasSent = method !== "GET" && (code === "UND_ERR_SOCKET" || code === "ECONNRESET");
      const outcome = wasSent ? " What was asked may have been done, and was not sent again." : "";
      throw new Error(`The gateway at ${base} did not answer: ${networkReasonOf(error)}.${outcome}`);
    }
  }

  return {
    base,
    headers: {},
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
