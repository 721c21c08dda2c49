import { setMaxListeners } from "node:events";
import { type Allocation, Failure, onAbort } from "@toolyard/base";
import type { Caller } from "@toolyard/mcp";

/** The caller behind a plain HTTP request. It gets no notifications, and cannot answer a server's questions. */
export function httpCaller(
  affinity: string,
  requestId: string,
  clientSignal?: AbortSignal,
  memory?: Allocation,
): Caller {
  const controller = new AbortController();
  if (clientSignal) {
    // One request can make many calls, each with a listener on this signal.
    setMaxListeners(0, clientSignal);
    onAbort(clientSignal, () => controller.abort(new Failure("cancelled", "The client left.")));
  }
  return {
    affinity,
    requestId,
    capabilities: {},
    canRetryWithInput: false,
    memory,
    signal: controller.signal,
    abort: (reason) => controller.abort(reason),
    notify: () => {},
    ask: () => Promise.reject(new Failure("invalid", "The HTTP API cannot answer a server's questions.")),
  };
}
