import type { Hono } from "hono";
import type { Feature } from "./feature.ts";
import type { AppEnv } from "./http/context.ts";
import { readBody } from "./http/json.ts";
import { createRoutes } from "./http/routes.ts";

/** Joins the features' API routes, and describes them at /openapi.json. */
export function createApi(features: readonly Feature[], version: string): Hono<AppEnv> {
  const api = createRoutes();
  api.use(readBody);
  api.openAPIRegistry.registerComponent("securitySchemes", "token", { type: "http", scheme: "bearer" });
  for (const feature of features) if (feature.api) api.route("/", feature.api);
  return api.doc31("/openapi.json", {
    openapi: "3.1.0",
    info: { title: "Toolyard", version },
    servers: [{ url: "/api/v1" }],
    security: [{ token: [] }],
  });
}
