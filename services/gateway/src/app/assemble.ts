import type { McpService } from "@toolyard/mcp";
import type { RunCall } from "../core/calls/stage.ts";
import type { Feature } from "../inbound/feature.ts";
import { createServeMcp } from "../inbound/mcp/serve.ts";
import { createService, type McpContext } from "../inbound/mcp/service.ts";
import type { Core } from "./core.ts";
import { createFeatures } from "./features.ts";
import { createPipeline } from "./pipeline.ts";

/**
 * Makes the features, and from them the pipeline and the MCP service. Features both use and extend
 * those two, so they are given functions that reach the finished ones.
 */
export function assemble(core: Core) {
  function serviceFor(context: McpContext): McpService {
    const plain = createService(pipeline, core, context);
    return features.reduce((service, { extendMcp }) => extendMcp?.(service, context) ?? service, plain);
  }
  const serveMcp = createServeMcp(core.endpoint, core.views, serviceFor);
  const runCall: RunCall = (call) => pipeline(call);
  const features: readonly Feature[] = createFeatures({ ...core, serveMcp, runCall });
  const pipeline: RunCall = createPipeline(core, features);
  return { features, serviceFor, serveMcp };
}
