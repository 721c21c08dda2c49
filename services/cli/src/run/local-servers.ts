import { existsSync } from "node:fs";
import { ConfigError } from "@toolyard/config/basics";
import { type Gateway, openGateway } from "@toolyard/gateway";
import type { Logger } from "@toolyard/telemetry";
import type { serviceOptions } from "../options/service-options.ts";

/** Opens a gateway with no port, through which a node serves its machine's servers. */
export function openLocalServers(
  options: Awaited<ReturnType<typeof serviceOptions>>,
  log: Logger,
): Promise<Gateway> {
  if (!existsSync(options.serversFile))
    throw new ConfigError(`There is no ${options.serversFile} (--mcp-config).`);
  return openGateway({ ...options, tokens: {}, longLived: true, isInsideNode: true, log });
}
