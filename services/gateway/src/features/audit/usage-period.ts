import { setImmediate } from "node:timers/promises";
import { z } from "@hono/zod-openapi";
import { type BinCount, BUCKETS, callStatsOf, scopeOf, type UsageGroup } from "@toolyard/store";
import type { AuditArchive } from "./archive.ts";

const [, { width: HOUR_MS }, { width: DAY_MS }] = BUCKETS;

export type Counters = Pick<AuditArchive, "storage" | "oldest">;

export const Days = z.coerce.number().int().min(1).max(366).default(7).describe("Days in UTC, with today.");

export const Coverage = z.object({
  since: z.iso.datetime().describe("The start of the first day that the figures cover."),
  expiredDays: z.number().describe("How many of the days that were asked for are past audit.retention."),
  firstCallDay: z.iso.datetime().optional().describe("The first of the days on which there was a call."),
  uncountedCalls: z
    .number()
    .describe("Calls in those days that the figures lack: an earlier release logged them."),
});

export interface UsagePeriod {
  /** Oldest first, each with the histogram of all its calls. */
  days: Array<{ start: number; bins: BinCount[] }>;
  coverage: z.infer<typeof Coverage>;
}

/** The last days that are still kept, and what their figures lack. */
export async function readPeriod({ storage, oldest }: Counters, dayCount: number): Promise<UsagePeriod> {
  const startOfDay = (time: number): number => time - (time % DAY_MS);
  const today = startOfDay(Date.now());
  const asked = today - (dayCount - 1) * DAY_MS;
  const since = Math.max(asked, startOfDay(oldest));
  const period: UsagePeriod = {
    days: [],
    coverage: {
      since: new Date(since).toISOString(),
      expiredDays: (since - asked) / DAY_MS,
      uncountedCalls: 0,
    },
  };
  for (let start = since; start <= today; start += DAY_MS) {
    const range = { scope: scopeOf(), from: start, to: start + DAY_MS };
    // Earlier releases counted only by the hour. The hours are read first, so a call that ends now is not missed.
    const logged = callStatsOf(await storage.readCounters({ ...range, width: HOUR_MS })).calls;
    const bins = await storage.readCounters({ ...range, width: DAY_MS });
    period.coverage.uncountedCalls += Math.max(0, logged - callStatsOf(bins).calls);
    if (logged > 0 || bins.length > 0) period.coverage.firstCallDay ??= new Date(start).toISOString();
    period.days.push({ start, bins });
    await setImmediate();
  }
  return period;
}

export interface ScopeUsage {
  calls: number;
  errors: number;
  dailyCalls: number[];
}

/** The calls of each server, tool or user that had any, by scope. */
export async function readScopes(
  { storage }: Counters,
  { days }: UsagePeriod,
  group: UsageGroup,
): Promise<Map<string, ScopeUsage>> {
  const scopes = new Map<string, ScopeUsage>();
  for (const [index, { start, bins }] of days.entries()) {
    if (bins.length === 0) continue;
    for (const [scope, calls, errors] of await storage.readTotals({
      prefix: `${group}=`,
      width: DAY_MS,
      start,
    })) {
      const usage = scopes.get(scope) ?? { calls: 0, errors: 0, dailyCalls: days.map(() => 0) };
      usage.calls += calls;
      usage.errors += errors;
      usage.dailyCalls[index] = calls;
      scopes.set(scope, usage);
    }
    await setImmediate();
  }
  return scopes;
}
