import { z } from "@hono/zod-openapi";
import { Failure } from "@toolyard/base";
import type { Context } from "hono";
import type { Principal } from "../../core/identity/principal.ts";
import type { AppEnv } from "../../inbound/http/context.ts";
import { AnyObject, relayJson } from "../../inbound/http/json.ts";
import { apiRoute, createRoutes, jsonContent, jsonReply } from "../../inbound/http/routes.ts";
import { APPROVAL_STATUSES, type Approval, mayDecide, maySee, summaryOf } from "./approval.ts";
import type { ApprovalInbox, Decision } from "./inbox.ts";

const ApprovalSchema = z
  .object({
    id: z.string(),
    status: z.enum(APPROVAL_STATUSES),
    user: z.string().describe("Whose call it is."),
    server: z.string(),
    tool: z.string().describe("The server's own name for it."),
    arguments: AnyObject.describe("Exactly what the tool would be given."),
    why: z.string().describe('Completes "It needs approval, because …".'),
    action: AnyObject.optional().describe(
      "What the node says that it would do: a path, or a command and its directory.",
    ),
    job: z.string().optional(),
    createdAt: z.iso.datetime(),
    expiresAt: z.iso.datetime(),
    endedAt: z.iso.datetime().optional(),
    decider: z.string().optional(),
    reason: z.string().optional(),
    canDecide: z.boolean().describe("Whether you can, now."),
  })
  .openapi("Approval");

export type ShownApproval = z.infer<typeof ApprovalSchema>;

const params = z.object({ id: z.string() });
const responses = jsonReply(200, ApprovalSchema, "The approval");
const decisionRoute = {
  scope: "approve",
  request: {
    params,
    body: jsonContent(
      z.strictObject({
        reason: z.string().max(1000).optional().describe("A caller who is denied is told it."),
      }),
      "Why",
    ),
  },
  responses,
} as const;

const listApprovals = apiRoute("get", "/approvals", {
  summary: "List the approvals that you may decide, and those of your own calls",
  request: {
    query: z.object({
      status: z.enum([...APPROVAL_STATUSES, "all"]).default("pending"),
      limit: z.coerce.number().int().min(1).max(200).default(100),
    }),
  },
  responses: jsonReply(
    200,
    z.object({ approvals: z.array(ApprovalSchema), more: z.boolean() }),
    "Pending ones oldest first; any others newest first",
  ),
});

const getApproval = apiRoute("get", "/approvals/{id}", {
  summary: "Show an approval",
  request: { params },
  responses,
});
const approve = apiRoute("post", "/approvals/{id}/approve", {
  ...decisionRoute,
  summary: "Let the call run, once",
});
const deny = apiRoute("post", "/approvals/{id}/deny", { ...decisionRoute, summary: "Refuse the call" });

export function approvalRoutes(inbox: ApprovalInbox) {
  async function get(principal: Principal, id: string): Promise<Approval> {
    const approval = await inbox.find(id);
    if (approval && maySee(principal, approval)) return approval;
    throw new Failure("not_found", "There is no such approval. One is kept for a day after its end.");
  }

  async function decide(c: Context<AppEnv, "/:id">, verdict: Decision["status"], reason?: string) {
    const by = c.var.principal;
    const found = await get(by, c.req.param("id"));
    if (!mayDecide(by, found)) {
      const who = found.nodeOwner ? "the node's owner or an admin" : "an admin";
      throw new Failure("forbidden", `Only ${who} can decide this.`);
    }
    const { approval, isDecisive } = await inbox.end(found, { status: verdict, reason, by });
    if (isDecisive) return show(approval, by);
    const { status, decider } = approval;
    throw new Failure("conflict", `It is too late: this was ${status}${decider ? ` by ${decider}` : ""}.`);
  }

  return createRoutes()
    .openapi(listApprovals, async (c) => {
      const { principal } = c.var;
      const { status, limit } = c.req.valid("query");
      const approvals: ShownApproval[] = [];
      for await (const approval of inbox.list(principal, status)) {
        if (approvals.length === limit) return relayJson(c, { approvals, more: true });
        approvals.push(show(approval, principal));
      }
      return relayJson(c, { approvals, more: false });
    })
    .openapi(getApproval, async (c) =>
      relayJson(c, show(await get(c.var.principal, c.req.valid("param").id), c.var.principal)),
    )
    .openapi(approve, async (c) => relayJson(c, await decide(c, "approved", c.req.valid("json").reason)))
    .openapi(deny, async (c) => relayJson(c, await decide(c, "denied", c.req.valid("json").reason)));
}

function show(approval: Approval, reader: Principal): ShownApproval {
  const { status, arguments: args, why, action } = approval;
  const canDecide = status === "pending" && mayDecide(reader, approval);
  return { ...summaryOf(approval), arguments: args, why, action, canDecide };
}
