import type { Implementation } from "@toolyard/mcp";
import type { Chats } from "../chat/chats.ts";
import type { Jobs } from "../jobs/jobs.ts";
import type { Records } from "../jobs/records.ts";
import type { Hub } from "../nodes/hub.ts";
import type { Presence } from "../nodes/presence.ts";
import type { Parts } from "../parts.ts";
import type { Definitions } from "../servers/definitions.ts";
import type { ServerSignIns } from "../sign-in/server-sign-ins.ts";
import { approvalRoutes } from "./approvals.ts";
import { auditRoutes } from "./audit.ts";
import { chatRoutes } from "./chat.ts";
import { createRoutes } from "./context.ts";
import { heldToolRoutes } from "./held-tools.ts";
import type { JobStreams } from "./job-streams.ts";
import { jobRoutes } from "./jobs.ts";
import { guardBody, limitBody } from "./json.ts";
import { nodeRoutes } from "./nodes.ts";
import { pinRoutes } from "./pins.ts";
import { profileRoutes } from "./profiles.ts";
import { registryRoutes } from "./registry.ts";
import { secretRoutes } from "./secrets.ts";
import { serverRoutes } from "./servers.ts";
import { signInRoutes } from "./sign-ins.ts";
import { tokenRoutes } from "./tokens.ts";
import { toolRoutes } from "./tools.ts";
import { userRoutes } from "./users.ts";

export interface ApiParts {
  parts: Parts;
  definitions: Definitions;
  jobs: Jobs;
  records: Records;
  jobStreams: JobStreams;
  signIns: ServerSignIns;
  hub: Hub;
  presence: Presence;
  chats: Chats;
}

/** The routes under /api/v1. Their type is inferred, since it is what types the API's clients. */
export function createApi(
  { parts, definitions, jobs, records, jobStreams, signIns, hub, presence, chats }: ApiParts,
  { version }: Implementation,
) {
  const api = createRoutes();
  api.use(limitBody, guardBody);
  api.openAPIRegistry.registerComponent("securitySchemes", "token", { type: "http", scheme: "bearer" });
  const routes = api
    .route("/", toolRoutes(parts))
    .route("/", pinRoutes(parts))
    .route("/", serverRoutes(parts, definitions))
    .route("/", heldToolRoutes(parts))
    .route("/", registryRoutes(parts))
    .route("/", nodeRoutes(parts, hub, presence))
    .route("/", approvalRoutes(parts.inbox))
    .route("/", jobRoutes(jobs, records, jobStreams))
    .route("/", chatRoutes(parts, chats))
    .route("/", signInRoutes(signIns))
    .route("/", userRoutes(parts, hub))
    .route("/", tokenRoutes(parts))
    .route("/", profileRoutes(parts))
    .route("/", secretRoutes(parts))
    .route("/", auditRoutes(parts.audit));
  api.doc31("/openapi.json", {
    openapi: "3.1.0",
    info: { title: "Toolyard", version },
    servers: [{ url: "/api/v1" }],
    security: [{ token: [] }],
  });
  return routes;
}

export type Api = ReturnType<typeof createApi>;
