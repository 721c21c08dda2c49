import { Readable } from "node:stream";
import { z } from "@hono/zod-openapi";
import { isAdmin, owns, type Principal } from "../../core/identity/principal.ts";
import { problems } from "../../inbound/http/problems.ts";
import { apiRoute, createRoutes, jsonReply } from "../../inbound/http/routes.ts";
import type { AuditEntry, AuditLog } from "./audit-log.ts";
import { CallSummary, summarise } from "./summary.ts";

/** A page that has looked at this many entries ends, however few of them matched. */
const MAX_SCANNED = 200_000;
const MAX_HOURS = 24 * 366;
const FILTER_FIELDS = ["user", "server", "subject", "action", "outcome"] as const;

const Time = z.union(
  [z.iso.datetime({ offset: true }), z.iso.date()],
  "must be a date or a time, such as 2026-01-31 or 2026-01-31T12:00:00Z",
);

const Filter = z.object({
  user: z.string().optional(),
  server: z.string().optional(),
  subject: z.string().optional(),
  action: z.string().optional(),
  outcome: z.string().optional(),
  since: Time.optional(),
  until: Time.optional(),
});

type Filter = z.infer<typeof Filter>;

const AuditEntrySchema = z
  .object({
    id: z.string(),
    time: z.iso.datetime().describe("When it ended."),
    user: z.string(),
    credential: z
      .string()
      .describe("token: and a token's id, a start-up token's role, or user: for the identity provider's."),
    action: z.string().describe("An MCP method such as tools/call, or a change such as user.add."),
    requestId: z.string().optional().describe("Finds a call in the logs."),
    server: z.string().optional(),
    subject: z.string().optional(),
    outcome: z.string().describe("ok, tool_error, or a problem's code."),
    ms: z.number().optional(),
    arguments: z.string().optional().describe("With audit.arguments: their JSON, masked and perhaps cut."),
    details: z.record(z.string(), z.unknown()).optional(),
  })
  .openapi("AuditEntry");

const listEntries = apiRoute("get", "/audit", {
  summary: "Read what you have done; for an admin, what everyone has",
  request: {
    query: Filter.extend({
      limit: z.coerce.number().int().min(1).max(1000).default(100),
      after: z
        .string()
        .regex(/^\d{1,15}(-\d{1,15})?\.\d{1,6}$/)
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

export function auditRoutes(audit: AuditLog) {
  const read = ({ since }: Filter, after?: string): ReturnType<AuditLog["read"]> =>
    audit.read(since ? Date.parse(since) : 0, after);
  return createRoutes()
    .openapi(listEntries, async (c) => {
      const { limit, after, ...filter } = c.req.valid("query");
      const entries: z.infer<typeof AuditEntrySchema>[] = [];
      let [scanned, last] = [0, after];
      for await (const entry of read(filter, after)) {
        const isMatch = matches(entry, filter, c.var.principal);
        if ((isMatch && entries.length === limit) || ++scanned > MAX_SCANNED)
          return c.json({ entries, next: last }, 200);
        if (isMatch) entries.push(show(entry));
        last = entry.id;
      }
      return c.json({ entries, next: undefined }, 200);
    })
    .openapi(summariseCalls, async (c) => {
      const since = Date.now() - c.req.valid("query").hours * 3_600_000;
      const isVisible = (entry: AuditEntry): boolean => matches(entry, {}, c.var.principal);
      return c.json(await summarise(audit.read(since), since, isVisible), 200);
    })
    .openapi(exportEntries, (c) => {
      const filter = c.req.valid("query");
      async function* lines(): AsyncGenerator<Buffer> {
        for await (const entry of read(filter)) {
          if (matches(entry, filter, c.var.principal)) yield Buffer.from(`${JSON.stringify(show(entry))}\n`);
        }
      }
      return new Response(Readable.toWeb(Readable.from(lines())) as ReadableStream, {
        headers: { "content-type": "application/x-ndjson" },
      });
    });
}

function matches(entry: AuditEntry, filter: Filter, reader: Principal): boolean {
  const isOwn = owns(reader, { id: entry.userId, credential: entry.credential });
  if (!isOwn && !isAdmin(reader)) return false;
  if (filter.until !== undefined && entry.time >= Date.parse(filter.until)) return false;
  return FILTER_FIELDS.every((key) => filter[key] === undefined || filter[key] === entry[key]);
}

function show({ userId: _userId, ...entry }: AuditEntry & { id: string }): z.infer<typeof AuditEntrySchema> {
  return { ...entry, time: new Date(entry.time).toISOString() };
}
