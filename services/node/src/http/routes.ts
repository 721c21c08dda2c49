import { type IncomingHttpHeaders, type RequestListener, STATUS_CODES } from "node:http";
import { getRequestListener, type HttpBindings } from "@hono/node-server";
import { RESPONSE_ALREADY_SENT } from "@hono/node-server/utils/response";
import { Failure } from "@toolyard/base";
import type { McpEndpoint, McpService } from "@toolyard/mcp";
import { withStoreFailure } from "@toolyard/store";
import type { Logger, Metrics } from "@toolyard/telemetry";
import { Hono } from "hono";
import type { Authenticate } from "./auth.ts";

interface RouteDependencies {
  endpoint: McpEndpoint;
  service: { open(isHub: boolean, headers: IncomingHttpHeaders): Promise<McpService> };
  metrics: Metrics;
  log: Logger;
}

/** The node's routes. All but the probes need authentication. */
export function createRoutes(
  authenticate: Authenticate,
  { endpoint, service, metrics, log }: RouteDependencies,
): RequestListener {
  const app = new Hono<{ Bindings: HttpBindings; Variables: { isHub: boolean } }>({ strict: false })
    .on("ALL", ["/healthz", "/readyz"], (c) => c.json({ status: "ok" }))
    .use((c, next) => {
      c.set("isHub", authenticate(c.env.incoming.headers).isHub);
      return next();
    })
    .all("/metrics", async (c) => c.body(await metrics.text(), 200, { "content-type": metrics.contentType }))
    .all("/mcp", async (c) => {
      const { incoming, outgoing } = c.env;
      await endpoint.serve(incoming, outgoing, await service.open(c.get("isHub"), incoming.headers));
      return RESPONSE_ALREADY_SENT;
    })
    .notFound(() => problemResponse(new Failure("not_found", "There is no such route. MCP is at /mcp.")))
    .onError((thrown, c) => {
      const error = withStoreFailure(thrown);
      if (error instanceof Failure) return problemResponse(error);
      log.error({ err: error }, "a request failed unexpectedly");
      c.env.outgoing.destroy();
      return RESPONSE_ALREADY_SENT;
    });
  // The hostname is for probes that send no Host header. The MCP endpoint reads request bodies itself.
  const options = { hostname: "localhost", autoCleanupIncoming: false, overrideGlobalObjects: false };
  return getRequestListener(app.fetch, options);
}

function problemResponse({ status, kind: code, message: detail }: Failure): Response {
  const challenge = status === 401 && { "www-authenticate": 'Bearer realm="toolyard"' };
  const headers = { "content-type": "application/problem+json", ...challenge };
  const problem = { title: STATUS_CODES[status], status, code, detail };
  return new Response(JSON.stringify(problem), { status, headers });
}
