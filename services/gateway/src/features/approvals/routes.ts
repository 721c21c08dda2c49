import { z } from "@hono/zod-openapi";
import { Failure } from "@toolyard/base";
import { FILE_CHANGE_KINDS } from "@toolyard/tunnel";
import type { Context } from "hono";
import type { Principal } from "../../core/identity/principal.ts";
import type { AppEnv } from "../../inbound/http/context.ts";
import { AnyObject, relayJson } from "../../inbound/http/json.ts";
import {
  apiRoute,
  createRoutes,
  jsonContent,
  jsonReply,
  NextPage,
  PageQuery,
} from "../../inbound/http/routes.ts";
import { APPROVAL_STATUSES, type Approval, linkTo, mayDecide, maySee, summaryOf } from "./approval.ts";
import { type DecideDeps, decide, type Verdict } from "./decide.ts";
import { MAX_STANDING_SECONDS } from "./standing-approvals.ts";

const ApprovalSchema = z
  .object({
    id: z.string(),
    status: z.enum(APPROVAL_STATUSES),
    user: z.string().describe("Whose call it is."),
    tokenLabel: z.string().optional().describe("The label of the token that made the call."),
    server: z.string(),
    tool: z.string().describe("The server's own name for it."),
    arguments: AnyObject.describe("Exactly what the tool would be given."),
    why: z.string().describe('Completes "It needs approval, because …".'),
    action: AnyObject.optional().describe(
      "What the node says that it would do: a path, or a command and its directory.",
    ),
    change: z
      .object({
        kind: z.enum(FILE_CHANGE_KINDS),
        diff: z
          .string()
          .optional()
          .describe("The hunks of a unified diff. It is empty if nothing would change."),
        problem: z.string().optional().describe("Why there is no diff."),
      })
      .optional()
      .describe("What the node would do to the file. Only those who may decide are given it."),
    holdsResult: z.boolean().optional().describe("Whether the call has run, and its result is what waits."),
    heldResult: z
      .string()
      .optional()
      .describe("That result's masked start. Only those who may decide are given it."),
    job: z.string().optional(),
    createdAt: z.iso.datetime(),
    expiresAt: z.iso.datetime(),
    endedAt: z.iso.datetime().optional(),
    decider: z.string().optional(),
    reason: z.string().optional(),
    deciders: z.string().describe("Who can decide it, in words."),
    url: z.string().optional().describe("Its page in the console."),
    canDecide: z.boolean().describe("Whether you can, now."),
  })
  .openapi("Approval");

export type ShownApproval = z.infer<typeof ApprovalSchema>;

const params = z.object({ id: z.string() });
const responses = jsonReply(200, ApprovalSchema, "The approval");
const Denial = z.strictObject({
  reason: z.string().max(1000).optional().describe("A caller who is denied is told it."),
});
const Consent = Denial.extend({
  standing: z
    .strictObject({
      seconds: z.number().positive().max(MAX_STANDING_SECONDS),
      anyArguments: z.boolean().default(false),
    })
    .optional()
    .describe("Also allows this person the same call, or any call of the tool, for that long."),
});

const listApprovals = apiRoute("get", "/approvals", {
  summary: "List the approvals that you may decide, and those of your own calls",
  request: {
    query: z.object({
      status: z.enum([...APPROVAL_STATUSES, "ended", "all"]).default("pending"),
      limit: z.coerce.number().int().min(1).max(200).default(100),
      after: PageQuery.shape.after,
    }),
  },
  responses: jsonReply(
    200,
    z.object({ approvals: z.array(ApprovalSchema), more: z.boolean(), next: NextPage }),
    "Pending ones oldest first; any others newest first",
  ),
});

const getApproval = apiRoute("get", "/approvals/{id}", {
  summary: "Show an approval",
  request: { params },
  responses,
});
const approve = apiRoute("post", "/approvals/{id}/approve", {
  summary: "Let the call run",
  scope: "approve",
  request: { params, body: jsonContent(Consent, "Why, and for how long") },
  responses,
});
const deny = apiRoute("post", "/approvals/{id}/deny", {
  summary: "Refuse the call",
  scope: "approve",
  request: { params, body: jsonContent(Denial, "Why") },
  responses,
});

export function approvalRoutes(deps: DecideDeps) {
  const { inbox } = deps;

  async function get(principal: Principal, id: string): Promise<Approval> {
    const approval = await inbox.find(id);
    if (approval && maySee(principal, approval)) return approval;
    throw new Failure("not_found", "There is no such approval. One is kept for a day after its end.");
  }

  async function answer(c: Context<AppEnv, "/:id">, verdict: Verdict): Promise<ShownApproval> {
    const by = c.var.principal;
    return show(await decide(deps, await get(by, c.req.param("id")), verdict, by), c);
  }

  return createRoutes()
    .openapi(listApprovals, async (c) => {
      const { principal } = c.var;
      const { status, limit, after } = c.req.valid("query");
      const approvals: ShownApproval[] = [];
      let next: string | undefined;
      for await (const approval of inbox.list(principal, status, after)) {
        if (approvals.length === limit) return relayJson(c, { approvals, more: true, next });
        approvals.push(show(approval, c));
        next = inbox.cursorOf(approval);
      }
      return relayJson(c, { approvals, more: false, next: undefined });
    })
    .openapi(getApproval, async (c) =>
      relayJson(c, show(await get(c.var.principal, c.req.valid("param").id), c)),
    )
    .openapi(approve, async (c) =>
      relayJson(c, await answer(c, { ...c.req.valid("json"), status: "approved" })),
    )
    .openapi(deny, async (c) => relayJson(c, await answer(c, { ...c.req.valid("json"), status: "denied" })));
}

function show(
  approval: Approval,
  { var: { principal: reader, baseUrl } }: Pick<Context<AppEnv>, "var">,
): ShownApproval {
  const { status, caller, arguments: args, why, action, change } = approval;
  const isDecider = mayDecide(reader, approval);
  return {
    ...summaryOf(approval),
    tokenLabel: caller.tokenLabel,
    arguments: args,
    why,
    action,
    change: isDecider ? change : undefined,
    heldResult: isDecider ? approval.heldResult : undefined,
    url: linkTo(approval, baseUrl),
    canDecide: status === "pending" && isDecider,
  };
}
