import { messageOf } from "@toolyard/base";
import type { Metrics } from "@toolyard/telemetry";
import { HttpListener } from "./listener.ts";

export interface Monitored {
  metrics: Metrics;
  /** Rejects with the reason while the service should be sent no work. */
  checkReady(): Promise<void>;
}

/** A separate listener for a service's health probes and metrics, which need no token there. */
export function createMonitor({ metrics, checkReady }: Monitored): HttpListener {
  async function answer(path: string | undefined): Promise<[status: number, body: object]> {
    if (path === "/healthz") return [200, { status: "ok" }];
    if (path !== "/readyz")
      return [404, { detail: "This port has /healthz, /readyz and /metrics, and no other route." }];
    try {
      await checkReady();
      return [200, { status: "ready" }];
    } catch (error) {
      return [503, { detail: messageOf(error) }];
    }
  }

  return new HttpListener(async (request, response) => {
    const path = request.url?.split("?")[0];
    if (path === "/metrics")
      return response.writeHead(200, { "content-type": metrics.contentType }).end(await metrics.text());
    const [status, body] = await answer(path);
    return response.writeHead(status, { "content-type": "application/json" }).end(JSON.stringify(body));
  });
}
