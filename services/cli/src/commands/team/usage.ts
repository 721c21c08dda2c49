import type { Usage } from "@toolyard/gateway/features/audit/usage.ts";
import { bodyOf, type ClientFlags, withApi } from "../../client/api-client.ts";
import { pluralise, print, printJson, printStderr, table } from "../../output/print.ts";

/** The gateway validates the group and the numbers. */
type UsageFlags = ClientFlags & {
  by?: "server" | "tool" | "user";
  days?: string;
  limit?: string;
  unused?: true;
};

export async function usage(flags: UsageFlags): Promise<void> {
  if (flags.unused) return listUnused(flags);
  const { by, days, limit } = flags;
  const found = await withApi(flags, (api) => bodyOf(api.audit.usage.$get({ query: { by, days, limit } })));
  if (flags.json) return printJson(found);
  const rows = found.rows.map(({ name, calls, errors, p95Ms }) => [name, calls, errors, p95Ms].map(String));
  print(rows.length > 0 ? table([["NAME", "CALLS", "ERRORS", "P95 MS"], ...rows]) : "No calls.");
  if (found.rowCount > rows.length) printStderr(`These are the first ${rows.length} of ${found.rowCount}.`);
  printGaps(found.coverage);
}

async function listUnused(flags: UsageFlags): Promise<void> {
  const query = { days: flags.days };
  const found = await withApi(flags, (api) => bodyOf(api.audit["unused-tools"].$get({ query })));
  if (flags.json) return printJson(found);
  const rows = found.servers.flatMap(({ name, unused }) => unused.map((tool) => [name, tool]));
  print(rows.length > 0 ? table([["SERVER", "TOOL"], ...rows]) : "No listed tool is unused.");
  if (found.unlisted.length > 0)
    printStderr(`The tools of these are not known: ${found.unlisted.join(", ")}.`);
  printGaps(found.coverage);
}

function printGaps({ since, expiredDays, uncountedCalls }: Usage["coverage"]): void {
  if (expiredDays > 0) printStderr(`There are no figures before ${since.slice(0, 10)} (audit.retention).`);
  if (uncountedCalls > 0)
    printStderr(`The figures lack ${pluralise(uncountedCalls, "call")} that an earlier release logged.`);
}
