import type { HttpListener } from "@toolyard/http-server";
import type { Logger } from "@toolyard/telemetry";
import { type Dialling, keepDialling } from "@toolyard/tunnel";

export interface HubAddress {
  /** What the hub's routes are under. */
  url: string;
  nodeId: string;
}

/** Serves the hub's requests over a tunnel, and says in the log how that stands. */
export function linkToHub(
  { url, nodeId }: HubAddress,
  token: string,
  listener: HttpListener,
  log: Logger,
): Dialling {
  let trouble: string | undefined;
  return keepDialling({
    url: `${url}/tunnel/${nodeId}`,
    token,
    onStream: (stream) => listener.accept(stream),
    onReady() {
      trouble = undefined;
      log.info(`connected to the hub as "${nodeId}"`);
    },
    onTrouble(reason) {
      if (reason !== trouble) log.warn(`not connected to the hub, and trying again: ${reason}`);
      trouble = reason;
    },
  });
}
