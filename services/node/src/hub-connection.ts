import type { HttpListener } from "@toolyard/http-server";
import type { Logger } from "@toolyard/telemetry";
import { type Dialler, keepDialling } from "@toolyard/tunnel";

export interface HubAddress {
  /** The hub's base URL. */
  url: string;
  nodeId: string;
}

/** Serves the hub's requests over a tunnel, and logs each change of the connection's state. */
export function connectToHub(
  { url, nodeId }: HubAddress,
  token: string,
  listener: HttpListener,
  log: Logger,
): Dialler {
  let lastFailure: string | undefined;
  return keepDialling({
    url: `${url}/tunnel/${nodeId}`,
    token,
    onStream: (stream) => listener.accept(stream),
    onReady() {
      lastFailure = undefined;
      log.info(`connected to the hub as "${nodeId}"`);
    },
    onFailure(reason) {
      if (reason !== lastFailure) log.warn(`not connected to the hub, and trying again: ${reason}`);
      lastFailure = reason;
    },
  });
}
