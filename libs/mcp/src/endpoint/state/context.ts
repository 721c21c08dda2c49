import type { RpcBus, Sealer } from "@toolyard/store";
import type { Logger } from "@toolyard/telemetry";
import type { Implementation } from "../../eras.ts";
import type { OpenStreams } from "./open-streams.ts";
import type { Sessions } from "./sessions.ts";

/** The state that the handlers of both protocol eras share. */
export interface EndpointContext {
  identity: Implementation;
  sealer: Sealer;
  rpc: RpcBus;
  sessions: Sessions;
  streams: OpenStreams;
  log: Logger;
  onSessionEnd(affinity: string): unknown;
}
