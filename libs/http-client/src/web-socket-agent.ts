import type { Agent } from "node:http";
import { ConnectError, describeProxyRefusal } from "./errors.ts";
import { proxyFor } from "./proxy-settings.ts";

/** The agent that takes a WebSocket through its proxy, if it has one. The signal ends a wait for the proxy. */
export async function webSocketAgentFor(url: string, signal: AbortSignal): Promise<Agent | undefined> {
  const proxy = proxyFor(new URL(url));
  if (!proxy) return undefined;
  const { HttpsProxyAgent } = await import("https-proxy-agent");
  const agent = new HttpsProxyAgent(proxy, { signal });
  const connect = agent.connect.bind(agent);
  agent.connect = async (request, options) => {
    let status = 200;
    request.once("proxyConnect", ({ statusCode }) => (status = statusCode));
    const socket = await connect(request, options).catch((error) => {
      throw new ConnectError(error, proxy);
    });
    if (status === 200) return socket;
    // The library would pass the proxy's refusal on as if the server had sent it.
    socket.destroy();
    throw new Error(describeProxyRefusal(proxy, status));
  };
  return agent;
}
