import { type IncomingMessage, type RequestListener, type ServerResponse, STATUS_CODES } from "node:http";
import { Failure } from "@toolyard/base";
import { createBearerCheck, createHostCheck, isLoopback } from "@toolyard/http-server";
import type { Endpoint } from "@toolyard/mcp";
import { withStoreFailure } from "@toolyard/store";
import { type Metrics, REQUEST_ID, requestIdIn } from "@toolyard/telemetry";
import { HUB_HEADER, parseHubHeader } from "@toolyard/tunnel";
import type { NodeService } from "./service.ts";

/** Throws unless the request may come in. Says whether it is from the hub. */
export type Admit = (incoming: IncomingMessage) => { isHub: boolean };

export interface PortOptions {
  host: string;
  allowedHosts: string[];
  token: string;
  /** With which a hub dials this port. Its holder can approve, so it is never the callers' token. */
  hubToken?: string;
}

export function admitByToken({ host, allowedHosts, token, hubToken }: PortOptions): Admit {
  const checkHost = createHostCheck(allowedHosts);
  const holders: [string, { isHub: boolean }][] = [[token, { isHub: false }]];
  if (hubToken !== undefined) holders.push([hubToken, { isHub: true }]);
  const authenticate = createBearerCheck(holders);
  // A node that was put on the network is reached by whatever name the machine has there.
  const takesAnyHost = !isLoopback(host) && allowedHosts.length === 0;
  return ({ headers }) => {
    checkHost(takesAnyHost ? "localhost" : headers.host, headers.origin);
    return authenticate(headers.authorization);
  };
}

/** The node's routes. Past the probes, nothing is reached without being admitted. */
export function createDoor(
  admit: Admit,
  endpoint: Endpoint,
  service: NodeService,
  metrics: Metrics,
): RequestListener {
  return async (incoming, outgoing) => {
    const path = (incoming.url ?? "").replace(/\/?(?:\?.*)?$/, "");
    if (path === "/healthz" || path === "/readyz") return reply(outgoing, 200, { status: "ok" });
    try {
      const { isHub } = admit(incoming);
      if (path === "/metrics")
        return void outgoing
          .writeHead(200, { "content-type": metrics.contentType })
          .end(await metrics.text());
      if (path !== "/mcp") throw new Failure("not_found", "There is no such route. MCP is at /mcp.");
      const visitor = isHub ? { isHub, word: parseHubHeader(incoming.headers[HUB_HEADER]) } : { isHub };
      await endpoint.serve(
        incoming,
        outgoing,
        await service.open(visitor, requestIdIn(incoming.headers[REQUEST_ID]), incoming.headers),
      );
    } catch (thrown) {
      const error = withStoreFailure(thrown);
      if (!(error instanceof Failure)) {
        outgoing.destroy();
        throw error;
      }
      const { status, kind: code, message: detail } = error;
      if (status === 401) outgoing.setHeader("www-authenticate", 'Bearer realm="toolyard"');
      reply(outgoing, status, { title: STATUS_CODES[status], status, code, detail });
    }
  };
}

function reply(outgoing: ServerResponse, status: number, body: object): void {
  const type = status === 200 ? "application/json" : "application/problem+json";
  outgoing.writeHead(status, { "content-type": type }).end(JSON.stringify(body));
}
