import type { Settings } from "@toolyard/config";
import type { Feature } from "../../inbound/feature.ts";
import { createRoutes } from "../../inbound/http/routes.ts";
import { heldToolRoutes } from "./held-tool-routes.ts";
import { importRoutes } from "./import-routes.ts";
import { registryRoutes } from "./registry-routes.ts";
import { type ServerRoutesDeps, serverRoutes } from "./server-routes.ts";

/** Shows servers and their states, and lets admins find, add, change and remove them. */
export function createServerAdmin(deps: ServerRoutesDeps & { settings: Settings }) {
  const api = createRoutes()
    .route("/", serverRoutes(deps))
    .route("/", importRoutes(deps))
    .route("/", heldToolRoutes(deps))
    .route("/", registryRoutes(deps.settings));
  return { api } satisfies Feature;
}
