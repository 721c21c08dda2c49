const HOUR_MS = 3_600_000;

/** The spans that the `time` filter can name. Each gives its start, and its end if it has one. */
export const TIME_SPANS: Record<string, { label: string; range(): number[] }> = {
  hour: { label: "Last hour", range: () => [Date.now() - HOUR_MS] },
  today: { label: "Today", range: () => [midnight(0)] },
  yesterday: { label: "Yesterday", range: () => [midnight(-1), midnight(0)] },
  week: { label: "Last 7 days", range: () => [Date.now() - 7 * 24 * HOUR_MS] },
};

function midnight(daysFromToday: number): number {
  const now = new Date();
  return new Date(now.getFullYear(), now.getMonth(), now.getDate() + daysFromToday).getTime();
}

/** The API's `since` and `until` for a page's filters, as of now. */
export function timeRangeOf(filters: Record<string, string | undefined>): { since?: string; until?: string } {
  const span = Object.entries(TIME_SPANS).find(([name]) => name === filters.time)?.[1];
  const [since, until] = span?.range().map((time) => new Date(time).toISOString()) ?? [
    filters.since,
    filters.until,
  ];
  return { since, until };
}

/** A time as a `datetime-local` field holds it. */
export function localTimeOf(time: string | undefined): string {
  const date = new Date(time ?? Number.NaN);
  if (Number.isNaN(date.getTime())) return "";
  const pad = (value: number, length = 2): string => String(value).padStart(length, "0");
  const day = `${pad(date.getFullYear(), 4)}-${pad(date.getMonth() + 1)}-${pad(date.getDate())}`;
  return `${day}T${pad(date.getHours())}:${pad(date.getMinutes())}`;
}
