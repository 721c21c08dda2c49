import type { IncomingHttpHeaders } from "node:http";
import type { Allocation } from "@toolyard/base";
import type { MessageBus, RpcBus, Sealer, StorageQuota, Store } from "@toolyard/store";
import type { Logger } from "@toolyard/telemetry";
import type { Implementation } from "../../eras.ts";
import type { McpService } from "../../service.ts";
import type { Reply } from "../http/reply.ts";
import type { OpenStreams } from "./open-streams.ts";
import type { ReplayBuffers } from "./replay-buffers.ts";
import type { Sessions } from "./sessions.ts";

export interface EndpointOptions {
  identity: Implementation;
  store: Store;
  bus: MessageBus;
  quota: StorageQuota;
  sealer: Sealer;
  log: Logger;
  sessionIdleMs: number;
  onSessionEnd(affinity: string): unknown;
}

/** The state that the handlers of both protocol eras share. */
export interface EndpointContext extends Omit<EndpointOptions, "store" | "bus" | "quota" | "sessionIdleMs"> {
  rpc: RpcBus;
  sessions: Sessions;
  streams: OpenStreams;
  replayBuffers: ReplayBuffers;
}

/** One HTTP request and its reply, with the service that the request is for. */
export interface HttpExchange {
  context: EndpointContext;
  service: McpService;
  headers: IncomingHttpHeaders;
  reply: Reply;
  memory: Allocation;
}
