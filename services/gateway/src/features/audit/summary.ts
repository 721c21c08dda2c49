import { z } from "@hono/zod-openapi";
import type { AuditEntry } from "./audit-log.ts";

const PERIODS = 24;
/** A summary that has looked at this many entries leaves out the older ones. */
const MAX_SCANNED = 100_000;

const CallStats = z.object({ calls: z.number(), errors: z.number(), p95Ms: z.number() });

export const CallSummary = z.object({
  total: CallStats,
  periods: z.array(CallStats.extend({ time: z.iso.datetime() })).describe("24 equal ones, oldest first."),
  isPartial: z.boolean().describe("Whether there were too many entries, so that older ones are left out."),
});

/** The tool calls from `since` until now, in equal periods. `entries` come newest first. */
export async function summarise(
  entries: AsyncIterable<AuditEntry>,
  since: number,
  isCounted: (entry: AuditEntry) => boolean,
): Promise<z.infer<typeof CallSummary>> {
  const periodMs = (Date.now() - since) / PERIODS;
  const periods = Array.from({ length: PERIODS }, (): Array<Pick<AuditEntry, "outcome" | "ms">> => []);
  let scanned = 0;
  for await (const entry of entries) {
    if (++scanned > MAX_SCANNED) break;
    const { time, action, outcome, ms } = entry;
    const index = Math.min(Math.floor((time - since) / periodMs), PERIODS - 1);
    if (action === "tools/call" && isCounted(entry)) periods[index]?.push({ outcome, ms });
  }
  return {
    total: statsOf(periods.flat()),
    periods: periods.map((calls, index) => ({
      time: new Date(since + index * periodMs).toISOString(),
      ...statsOf(calls),
    })),
    isPartial: scanned > MAX_SCANNED,
  };
}

function statsOf(calls: Array<Pick<AuditEntry, "outcome" | "ms">>): z.infer<typeof CallStats> {
  const times = Float64Array.from(calls, ({ ms = 0 }) => ms).sort();
  const errors = calls.filter(({ outcome }) => outcome !== "ok" && outcome !== "cancelled").length;
  return { calls: calls.length, errors, p95Ms: times[Math.ceil(times.length * 0.95) - 1] ?? 0 };
}
