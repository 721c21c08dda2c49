import { setImmediate } from "node:timers/promises";
import { z } from "@hono/zod-openapi";
import { type AuditOwner, type BinCount, BUCKETS, callStatsOf, scopeOf } from "@toolyard/store";
import type { AuditArchive } from "./archive.ts";

const PERIODS = 24;
const HOUR_MS = 3_600_000;

export const CallStats = z.object({
  calls: z.number(),
  errors: z.number(),
  p95Ms: z.number().describe("From a histogram, so up to a fifth too high."),
});

export const CallSummary = z.object({
  total: CallStats,
  periods: z.array(CallStats.extend({ time: z.iso.datetime() })).describe("24 equal ones, oldest first."),
  isPartial: z.boolean().describe("Always false, since every call is counted."),
});

/** The tool calls of the last hours, from the counters. The last period ends with the current bucket. */
export async function summarise(
  { storage, oldest }: Pick<AuditArchive, "storage" | "oldest">,
  owner: AuditOwner | undefined,
  hours: number,
): Promise<z.infer<typeof CallSummary>> {
  const periodMs = (hours * HOUR_MS) / PERIODS;
  const [fine, coarse] = BUCKETS;
  const { width } = periodMs < coarse.width ? fine : coarse;
  const now = Date.now();
  const since = now - (now % width) + width - Math.max(width, PERIODS * periodMs);
  const periods: Array<{ time: string; bins: BinCount[] }> = [];
  for (let index = 0; index < PERIODS; index++) {
    const [from, to] = [since + index * periodMs, since + (index + 1) * periodMs];
    const range = { scope: scopeOf(owner), width, from: Math.max(from, oldest - width), to };
    periods.push({ time: new Date(from).toISOString(), bins: await storage.readCounters(range) });
    await setImmediate();
  }
  return {
    total: callStatsOf(periods.flatMap(({ bins }) => bins)),
    periods: periods.map(({ time, bins }) => ({ time, ...callStatsOf(bins) })),
    isPartial: false,
  };
}
