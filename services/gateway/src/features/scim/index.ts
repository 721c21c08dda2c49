import { Hono } from "hono";
import { requireScope } from "../../core/identity/principal.ts";
import type { Feature } from "../../inbound/feature.ts";
import type { AppEnv } from "../../inbound/http/context.ts";
import { readBody } from "../../inbound/http/json.ts";
import { toProblem } from "../../inbound/http/problems.ts";
import { discoveryRoutes } from "./discovery-routes.ts";
import { groupRoutes } from "./group-routes.ts";
import { createScimGroups } from "./groups.ts";
import { errorReply, SCIM_PATH } from "./protocol.ts";
import { userRoutes } from "./user-routes.ts";
import { createScimUsers, type ScimUsersDeps } from "./users.ts";

/** Serves SCIM 2.0, by which an identity provider adds people, puts them in groups and deactivates them. */
export function createScim(deps: ScimUsersDeps) {
  const users = createScimUsers(deps);
  const scim = new Hono<AppEnv>()
    .onError((error, c) => errorReply(toProblem(error, deps.log, c.var.requestId)))
    .use((c, next) => {
      requireScope(c.var.principal, "admin");
      return readBody(c, next);
    })
    .route("/", discoveryRoutes())
    .route("/", userRoutes(users, deps.users))
    .route("/", groupRoutes(createScimGroups(deps, users)));
  return { routes: new Hono<AppEnv>().route(SCIM_PATH, scim) } satisfies Feature;
}
