import type { Metrics } from "@toolyard/telemetry";
import { Hono } from "hono";
import type { Authenticator } from "../core/identity/authenticator.ts";
import { requireScope } from "../core/identity/principal.ts";
import type { AppEnv } from "./http/context.ts";

export interface ProbeDeps {
  authenticator: Authenticator;
  metrics: Metrics;
  /** Rejects with the reason while the gateway should be sent no traffic. */
  checkReady(): Promise<void>;
}

/** The routes for load balancers and Prometheus. */
export function probeRoutes({ authenticator, metrics, checkReady }: ProbeDeps): Hono<AppEnv> {
  return new Hono<AppEnv>()
    .get("/healthz", (c) => c.json({ status: "ok" }))
    .get("/readyz", async (c) => {
      await checkReady();
      return c.json({ status: "ready" });
    })
    .get("/metrics", async (c) => {
      const principal = await authenticator.authenticate(c.req.header("authorization"));
      const seesAll = principal.profiles.every(({ allow, deny }) => allow.includes("*") && deny.length === 0);
      // The metrics name every server, including those that a profile hides.
      if (!seesAll) requireScope(principal, "admin");
      return c.body(await metrics.text(), 200, { "content-type": metrics.contentType });
    });
}
