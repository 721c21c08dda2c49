import { Readable } from "node:stream";
import { z } from "@hono/zod-openapi";
import type { AuditEntry, AuditOwner, AuditQuery } from "@toolyard/store";
import { findingsIn, findingText } from "../../core/calls/audited-findings.ts";
import { actsAsPerson, isAdmin, type Principal } from "../../core/identity/principal.ts";
import { problems } from "../../inbound/http/problems.ts";
import { apiRoute, createRoutes, jsonReply } from "../../inbound/http/routes.ts";
import type { AuditArchive } from "./archive.ts";
import { Filter, type FilterDeps, fieldsFor } from "./filter.ts";
import { CallSummary, summarise } from "./summary.ts";
import { findUnusedTools, UnusedTools, UnusedToolsQuery } from "./unused-tools.ts";
import { readUsage, Usage, UsageQuery } from "./usage.ts";

/** A page that has taken this many steps of a search ends, however few entries matched. */
const MAX_STEPS = 500;
const MAX_HOURS = 24 * 366;
const HIDDEN_OR_MISSING = "Either the caller may not use it, or the server does not have it.";

const AuditEntrySchema = z
  .object({
    id: z.string(),
    time: z.iso.datetime().describe("When it ended or, if its gateway died, when it started."),
    user: z.string(),
    credential: z
      .string()
      .describe("token: and a token's id, a start-up token's role, or user: for the identity provider's."),
    tokenLabel: z.string().optional().describe("The label of that token."),
    client: z
      .string()
      .optional()
      .describe("The name that an MCP client gave itself, or else the User-Agent."),
    address: z.string().optional().describe("The IP address that the request came from."),
    action: z.string().describe("An MCP method such as tools/call, or a change such as user.add."),
    requestId: z.string().optional().describe("Finds a call in the logs."),
    traceId: z.string().optional().describe("The call's OpenTelemetry trace, if traces are exported."),
    server: z.string().optional(),
    subject: z.string().optional(),
    subjectLabel: z.string().optional().describe("If the subject is a token's id, that token's label."),
    outcome: z.string().describe("ok, tool_error, or a problem's code."),
    reason: z.string().optional().describe("Why a call gave no result, with secrets masked."),
    ms: z.number().optional(),
    arguments: z.string().optional().describe("With audit.arguments: their JSON, masked and perhaps cut."),
    findings: z
      .array(z.string())
      .optional()
      .describe("What filters did, in words. details.filters has the same as data."),
    details: z.record(z.string(), z.unknown()).optional(),
  })
  .openapi("AuditEntry");

export type ShownAuditEntry = z.infer<typeof AuditEntrySchema>;

const listEntries = apiRoute("get", "/audit", {
  summary: "Read what you have done; for an admin, what everyone has",
  request: {
    query: Filter.extend({
      limit: z.coerce.number().int().min(1).max(1000).default(100),
      after: z
        .string()
        .regex(/^[\da-z]{1,32}$/)
        .optional()
        .describe("The previous page's `next`."),
    }),
  },
  responses: jsonReply(
    200,
    z.object({ entries: z.array(AuditEntrySchema), next: z.string().optional() }),
    "Newest first",
  ),
});

const exportEntries = apiRoute("get", "/audit/export", {
  summary: "The same, whole, as JSON Lines",
  request: { query: Filter },
  responses: { 200: { description: "An entry a line, as application/x-ndjson" }, ...problems },
});

const summariseCalls = apiRoute("get", "/audit/summary", {
  summary: "Count the tool calls among those, over time",
  request: { query: z.object({ hours: z.coerce.number().positive().max(MAX_HOURS).default(24) }) },
  responses: jsonReply(200, CallSummary, "The figures"),
});

const showUsage = apiRoute("get", "/audit/usage", {
  summary: "Count everyone's tool calls by server, tool or user",
  scope: "admin",
  request: { query: UsageQuery },
  responses: jsonReply(200, Usage, "The figures"),
});

const listUnusedTools = apiRoute("get", "/audit/unused-tools", {
  summary: "List the tools that nobody has called",
  scope: "admin",
  request: { query: UnusedToolsQuery },
  responses: jsonReply(200, UnusedTools, "The tools, by server"),
});

/** `flush` makes this gateway's latest events readable. */
export function auditRoutes(archive: AuditArchive, flush: () => Promise<void>, deps: FilterDeps) {
  async function queryOf(filter: Filter, reader: Principal, before?: string): Promise<AuditQuery> {
    const { since, until } = filter;
    return {
      ...(await fieldsFor(deps, reader, filter)),
      owner: ownerOf(reader),
      since: Math.max(archive.oldest, since ? Date.parse(since) : 0),
      until: until ? Date.parse(until) : undefined,
      before,
    };
  }

  async function readPage(query: AuditQuery, limit: number): Promise<{ found: AuditEntry[]; next?: string }> {
    const found: AuditEntry[] = [];
    let steps = 0;
    for await (const { entries, cursor } of archive.storage.read(query)) {
      found.push(...entries);
      if (found.length > limit) return { found: found.slice(0, limit), next: found[limit - 1]?.id };
      if (++steps === MAX_STEPS) return { found, next: cursor };
    }
    return { found };
  }

  return createRoutes()
    .openapi(listEntries, async (c) => {
      const { limit, after, ...filter } = c.req.valid("query");
      await flush();
      const { found, next } = await readPage(await queryOf(filter, c.var.principal, after), limit);
      return c.json({ entries: found.map(show), next }, 200);
    })
    .openapi(summariseCalls, async (c) => {
      await flush();
      return c.json(await summarise(archive, ownerOf(c.var.principal), c.req.valid("query").hours), 200);
    })
    .openapi(showUsage, async (c) => {
      await flush();
      return c.json(await readUsage(archive, c.req.valid("query")), 200);
    })
    .openapi(listUnusedTools, async (c) => {
      await flush();
      return c.json(await findUnusedTools(archive, deps.servers, c.req.valid("query").days), 200);
    })
    .openapi(exportEntries, async (c) => {
      await flush();
      const steps = archive.storage
        .read(await queryOf(c.req.valid("query"), c.var.principal))
        [Symbol.asyncIterator]();
      // The first step comes before the status, so that an outage is an error and not an empty file.
      const first = await steps.next();
      async function* lines(): AsyncGenerator<Buffer> {
        for (let step = first; !step.done; step = await steps.next()) {
          const text = step.value.entries.map((entry) => `${JSON.stringify(show(entry))}\n`).join("");
          if (text) yield Buffer.from(text);
        }
      }
      return new Response(Readable.toWeb(Readable.from(lines(), { objectMode: false })) as ReadableStream, {
        headers: { "content-type": "application/x-ndjson" },
      });
    });
}

/** An admin reads everything, a person what their account did, and an AI client what its own token did. */
function ownerOf(reader: Principal): AuditOwner | undefined {
  if (isAdmin(reader)) return undefined;
  return actsAsPerson(reader) ? ["userId", reader.id] : ["credential", reader.credential];
}

function show({ userId: _userId, asked, ...entry }: AuditEntry): ShownAuditEntry {
  const label = entry.action.startsWith("token.") ? entry.details?.label : undefined;
  const subjectLabel = typeof label === "string" ? label : undefined;
  // Only an admin's entry has both the name that was asked for and its server.
  const mayBeHidden = asked !== undefined && entry.server !== undefined && entry.outcome === "not_found";
  const reason =
    mayBeHidden && entry.reason ? `${HIDDEN_OR_MISSING} They were told: ${entry.reason}` : entry.reason;
  const findings = findingsIn(entry.details)?.map(findingText);
  return { ...entry, time: new Date(entry.time).toISOString(), subjectLabel, reason, findings };
}
