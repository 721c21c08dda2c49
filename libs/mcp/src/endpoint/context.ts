import type { RpcBus, Sealer } from "@toolyard/store";
import type { Logger } from "@toolyard/telemetry";
import type { Implementation } from "../eras.ts";
import type { Sessions } from "./legacy/sessions.ts";
import type { OpenStreams } from "./open-streams.ts";

/** What the handlers of both eras share. */
export interface Context {
  identity: Implementation;
  sealer: Sealer;
  switchboard: RpcBus;
  sessions: Sessions;
  streams: OpenStreams;
  log: Logger;
}
