import type { Entry } from "./audit-log.ts";

const PERIODS = 24;
/** A summary that has looked at this many entries leaves out the older ones. */
const MAX_SCANNED = 100_000;

interface Figures {
  calls: number;
  errors: number;
  p95Ms: number;
}

export interface Summary {
  total: Figures;
  periods: Array<Figures & { time: string }>;
  isPartial: boolean;
}

/** The tool calls from `since` until now, in equal periods. `entries` come newest first. */
export async function summarise(
  entries: AsyncIterable<Entry>,
  since: number,
  isCounted: (entry: Entry) => boolean,
): Promise<Summary> {
  const periodMs = (Date.now() - since) / PERIODS;
  const periods = Array.from({ length: PERIODS }, (): Array<Pick<Entry, "outcome" | "ms">> => []);
  let scanned = 0;
  for await (const entry of entries) {
    if (++scanned > MAX_SCANNED) break;
    const { time, action, outcome, ms } = entry;
    const index = Math.min(Math.floor((time - since) / periodMs), PERIODS - 1);
    if (action === "tools/call" && isCounted(entry)) periods[index]?.push({ outcome, ms });
  }
  return {
    total: figuresOf(periods.flat()),
    periods: periods.map((calls, index) => ({
      time: new Date(since + index * periodMs).toISOString(),
      ...figuresOf(calls),
    })),
    isPartial: scanned > MAX_SCANNED,
  };
}

function figuresOf(calls: Array<Pick<Entry, "outcome" | "ms">>): Figures {
  const times = Float64Array.from(calls, ({ ms = 0 }) => ms).sort();
  const errors = calls.filter(({ outcome }) => outcome !== "ok" && outcome !== "cancelled").length;
  return { calls: calls.length, errors, p95Ms: times[Math.ceil(times.length * 0.95) - 1] ?? 0 };
}
