import { RESPONSE_ALREADY_SENT } from "@hono/node-server/utils/response";
import { Failure } from "@toolyard/base";
import { DISCOVERY_MODES, type DiscoveryMode } from "@toolyard/config";
import type { McpEndpoint, McpService } from "@toolyard/mcp";
import { requireScope } from "../../core/identity/principal.ts";
import { mcpOrigin } from "../../core/servers/views/origin.ts";
import type { RouteOptions } from "../../core/servers/views/view.ts";
import type { Views } from "../../core/servers/views/views.ts";
import { type RequestContext, viewOf } from "../http/context.ts";
import type { McpContext } from "./service.ts";

/** Answers an HTTP request as an MCP server, with what its caller may see on that route. */
export type ServeMcp = (c: RequestContext, route: RouteOptions) => Promise<Response>;

export function createServeMcp(
  endpoint: McpEndpoint,
  views: Views,
  serviceFor: (context: McpContext) => McpService,
): ServeMcp {
  return async (c, route) => {
    const { incoming, outgoing } = c.env;
    if (!incoming || !outgoing) throw new Failure("not_found", "MCP is served on a port only.");
    const principal = c.get("principal");
    requireScope(principal, "call");
    const view = await viewOf(c, views, route, mcpOrigin);
    const context = {
      principal,
      view,
      requestId: c.get("requestId"),
      memory: c.get("memory"),
      discoveryMode: discoveryModeOf(c),
    };
    await endpoint.serve(incoming, outgoing, serviceFor(context));
    return RESPONSE_ALREADY_SENT;
  };
}

function discoveryModeOf(c: RequestContext): DiscoveryMode | undefined {
  const asked = c.req.query("discovery");
  const mode = DISCOVERY_MODES.find((known) => known === asked);
  if (mode === asked) return mode;
  throw new Failure("invalid", `?discovery= takes one of ${DISCOVERY_MODES.join(", ")}.`);
}
