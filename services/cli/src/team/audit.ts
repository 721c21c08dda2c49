import { stringifyJson } from "@toolyard/base";
import { bodyOf, type JsonFlags, withApi } from "../api-client.ts";
import { secondsIn } from "../duration.ts";
import { UsageError } from "../exit.ts";
import { complain, say, sayJson, table } from "../output.ts";

const PAGE = 1000;

type AuditFlags = JsonFlags & { jsonl?: boolean } & Partial<
    Record<"user" | "server" | "tool" | "action" | "outcome" | "since" | "until" | "limit", string>
  >;

export async function audit(flags: AuditFlags): Promise<void> {
  const { user, server, tool: subject, action, outcome, jsonl } = flags;
  const filter = {
    user,
    server,
    subject,
    action,
    outcome,
    since: timeOf(flags.since, "--since"),
    until: timeOf(flags.until, "--until"),
  };
  if (flags.limit !== undefined && !/^[1-9]\d*$/.test(flags.limit))
    throw new UsageError("--limit takes a whole number above 0.");
  let left = Number(flags.limit ?? (jsonl ? Number.POSITIVE_INFINITY : 100));
  let after: string | undefined;

  const entries = await withApi(flags, async (api) => {
    const kept = [];
    do {
      const page = await bodyOf(api.audit.$get({ query: { ...filter, after, limit: Math.min(left, PAGE) } }));
      if (jsonl) for (const entry of page.entries) say(stringifyJson(entry));
      else kept.push(...page.entries);
      left -= page.entries.length;
      after = page.next;
    } while (after !== undefined && left > 0);
    return kept;
  });
  if (jsonl) return;
  if (flags.json) return sayJson({ entries, more: after !== undefined });
  if (entries.length === 0) return say("No entries.");
  const rows = entries.map((entry) => [
    entry.time,
    entry.user,
    entry.action,
    entry.outcome,
    String(entry.ms ?? ""),
    [...new Set([entry.server, entry.subject])].filter(Boolean).join("/").replaceAll("\n", "\\n"),
  ]);
  say(table([["TIME", "USER", "ACTION", "OUTCOME", "MS", "SUBJECT"], ...rows]));
  if (after !== undefined) complain("\nThere may be older entries. --limit shows more.");
}

/** The gateway checks a date or a time. */
function timeOf(text: string | undefined, flag: string): string | undefined {
  if (text === undefined || /^\d{4}-/.test(text)) return text;
  return new Date(Math.max(0, Date.now() - secondsIn(text, flag) * 1000)).toISOString();
}
