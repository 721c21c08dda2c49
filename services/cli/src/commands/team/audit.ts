import { stringifyJson, truncate } from "@toolyard/base";
import { bodyOf, type ClientFlags, withApi } from "../../client/api-client.ts";
import { timeOf } from "../../options/time.ts";
import { UsageError } from "../../output/exit.ts";
import { print, printJson, printStderr, table } from "../../output/print.ts";

const PAGE = 1000;

type AuditFlags = ClientFlags & { jsonl?: boolean } & Partial<
    Record<"user" | "client" | "server" | "tool" | "action" | "outcome" | "since" | "until" | "limit", string>
  >;

export async function audit(flags: AuditFlags): Promise<void> {
  const { user, client, server, tool: subject, action, outcome, jsonl } = flags;
  const [since, until] = [timeOf(flags.since, "--since"), timeOf(flags.until, "--until")];
  const filter = { user, client, server, subject, action, outcome, since, until };
  if (flags.limit !== undefined && !/^[1-9]\d*$/.test(flags.limit))
    throw new UsageError("--limit takes a whole number above 0.");
  let remaining = Number(flags.limit ?? (jsonl ? Number.POSITIVE_INFINITY : 100));
  let after: string | undefined;

  const entries = await withApi(flags, async (api) => {
    const collected = [];
    do {
      const page = await bodyOf(
        api.audit.$get({ query: { ...filter, after, limit: Math.min(remaining, PAGE) } }),
      );
      if (jsonl) for (const entry of page.entries) print(stringifyJson(entry));
      else collected.push(...page.entries);
      remaining -= page.entries.length;
      after = page.next;
    } while (after !== undefined && remaining > 0);
    return collected;
  });
  if (jsonl) return;
  if (flags.json) return printJson({ entries, more: after !== undefined });
  if (entries.length === 0) return print("No entries.");
  const hasFindings = entries.some(({ findings }) => findings);
  const hasTraces = entries.some(({ traceId }) => traceId);
  const rows = entries.map((entry) => [
    entry.time,
    labelled(entry.user, entry.tokenLabel),
    entry.action,
    entry.outcome,
    String(entry.ms ?? ""),
    labelled(entry.address ?? "", truncate(entry.client ?? "", 24)),
    labelled([...new Set([entry.server, entry.subject])].filter(Boolean).join("/"), entry.subjectLabel),
    ...(hasTraces ? [entry.traceId ?? ""] : []),
    ...(hasFindings ? [entry.findings?.join("; ") ?? ""] : []),
  ]);
  const heading = ["TIME", "USER", "ACTION", "OUTCOME", "MS", "FROM", "SUBJECT"];
  if (hasTraces) heading.push("TRACE");
  if (hasFindings) heading.push("FILTERS");
  print(table([heading, ...rows]));
  if (after !== undefined) printStderr("\nThere may be older entries. --limit shows more.");
}

function labelled(text: string, label: string | undefined): string {
  return (label ? `${text} (${label})` : text).replaceAll("\n", "\\n");
}
