import type { McpService } from "@toolyard/mcp";
import type { RunCall } from "../core/calls/stage.ts";
import type { Feature } from "../inbound/feature.ts";
import { createServeMcp, type ServeMcp } from "../inbound/mcp/serve.ts";
import { createService, type McpContext } from "../inbound/mcp/service.ts";
import type { Core } from "./core.ts";
import { createFeatures } from "./features.ts";
import { createPipeline } from "./pipeline.ts";

interface Assembly {
  features: readonly Feature[];
  serviceFor(context: McpContext): McpService;
  serveMcp: ServeMcp;
}

/**
 * Makes the features, and from them the pipeline and the MCP service. Features both use and extend
 * those two, so they are given functions that reach the finished ones.
 */
export function assemble(core: Core): Assembly {
  function serviceFor(context: McpContext): McpService {
    const plain = createService(pipeline, core.views, context);
    return features.reduce((service, { extendMcp }) => extendMcp?.(service, context) ?? service, plain);
  }
  const serveMcp = createServeMcp(core.endpoint, core.views, serviceFor);
  const features: readonly Feature[] = createFeatures({
    ...core,
    serveMcp,
    runCall: (call) => pipeline(call),
  });
  const pipeline: RunCall = createPipeline(core, features);
  return { features, serviceFor, serveMcp };
}
