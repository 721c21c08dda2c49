import { z } from "@hono/zod-openapi";
import { isoTime } from "../../inbound/http/iso-time.ts";
import { AnyObject, relayJson } from "../../inbound/http/json.ts";
import {
  apiRoute,
  createRoutes,
  jsonReply,
  NextPage,
  noContent,
  PageQuery,
} from "../../inbound/http/routes.ts";
import type { StandingApproval, StandingApprovals } from "./standing-approvals.ts";

const StandingSchema = z
  .object({
    id: z.string(),
    user: z.string().describe("Whose calls it covers."),
    server: z.string(),
    tool: z.string(),
    arguments: AnyObject.optional().describe("The only arguments that it covers. Absent if it covers any."),
    action: AnyObject.optional().describe("What the node said that it would do for those arguments."),
    decider: z.string(),
    createdAt: z.iso.datetime(),
    expiresAt: z.iso.datetime(),
  })
  .openapi("StandingApproval");

const list = apiRoute("get", "/standing-approvals", {
  summary: "List the standing approvals that you hold, or could have given",
  request: { query: PageQuery },
  responses: jsonReply(
    200,
    z.object({ standingApprovals: z.array(StandingSchema), next: NextPage }),
    "Newest first",
  ),
});

const revoke = apiRoute("delete", "/standing-approvals/{id}", {
  summary: "Revoke a standing approval",
  scope: "approve",
  request: { params: z.object({ id: z.string() }) },
  responses: noContent("Such calls wait for approval again"),
});

export function standingRoutes(standing: StandingApprovals) {
  return createRoutes()
    .openapi(list, async (c) => {
      const { items, next } = await standing.page(c.var.principal, c.req.valid("query"));
      return relayJson(c, { standingApprovals: items.map(show), next });
    })
    .openapi(revoke, async (c) => {
      await standing.revoke(c.req.valid("param").id, c.var.principal);
      return c.body(null, 204);
    });
}

function show(standing: StandingApproval): z.infer<typeof StandingSchema> {
  const { id, caller, server, tool, arguments: args, action, decider, createdAt, expiresAt } = standing;
  const times = { createdAt: isoTime(createdAt), expiresAt: isoTime(expiresAt) };
  return { id, user: caller.name, server, tool, arguments: args, action, decider: decider.name, ...times };
}
