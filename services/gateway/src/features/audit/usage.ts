import { z } from "@hono/zod-openapi";
import { BUCKETS, callStatsOf, namesInUsageScope, USAGE_GROUPS } from "@toolyard/store";
import { CallStats } from "./summary.ts";
import { type Counters, Coverage, Days, readPeriod, readScopes } from "./usage-period.ts";

const [, , { width: DAY_MS }] = BUCKETS;

export const UsageQuery = z.object({
  by: z.enum(USAGE_GROUPS).default("server"),
  days: Days,
  sort: z.enum(["calls", "errors"]).default("calls"),
  search: z.string().optional().describe("Part of a name, in any letter case."),
  limit: z.coerce.number().int().min(1).max(100).default(20),
  offset: z.coerce.number().int().min(0).default(0),
});

export const Usage = z.object({
  coverage: Coverage,
  total: CallStats,
  periods: z.array(CallStats.extend({ time: z.iso.datetime() })).describe("One a day, oldest first."),
  rows: z.array(
    CallStats.extend({
      name: z.string().describe("A server, server/tool, or a user."),
      dailyCalls: z.array(z.number()).describe("One for each of the periods."),
    }),
  ),
  rowCount: z.number().describe("How many rows there are on all pages."),
});

export type Usage = z.infer<typeof Usage>;

/** One page of the most used servers, tools or users. Only that page's histograms are read. */
export async function readUsage(counters: Counters, query: z.infer<typeof UsageQuery>): Promise<Usage> {
  const { by, sort, search = "", limit, offset } = query;
  const period = await readPeriod(counters, query.days);
  const { days, coverage } = period;
  const ranked = [...(await readScopes(counters, period, by))]
    .map(([scope, usage]) => ({ scope, name: namesInUsageScope(scope).join("/"), ...usage }))
    .filter(({ name }) => name.toLowerCase().includes(search.toLowerCase()))
    .sort((a, b) => b[sort] - a[sort] || b.calls - a.calls || (a.name < b.name ? -1 : 1));
  const range = { width: DAY_MS, from: Date.parse(coverage.since), to: Date.now() + 1 };
  const rows: Usage["rows"] = [];
  for (const { scope, ...row } of ranked.slice(offset, offset + limit)) {
    rows.push({ ...row, p95Ms: callStatsOf(await counters.storage.readCounters({ ...range, scope })).p95Ms });
  }
  return {
    coverage,
    total: callStatsOf(days.flatMap(({ bins }) => bins)),
    periods: days.map(({ start, bins }) => ({ time: new Date(start).toISOString(), ...callStatsOf(bins) })),
    rows,
    rowCount: ranked.length,
  };
}
