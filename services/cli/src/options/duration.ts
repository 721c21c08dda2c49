import { UsageError } from "../output/exit.ts";

const UNIT_SECONDS: Record<string, number> = { s: 1, m: 60, h: 3600, d: 86_400, w: 604_800 };

/** The seconds in a duration such as 90, 15m or 30d. */
export function parseDuration(text: string, flag: string): number {
  const [, amount, unit = "s"] = /^(\d+(?:\.\d+)?) ?([a-z])?$/.exec(text.trim()) ?? [];
  const seconds = Number(amount) * (UNIT_SECONDS[unit] ?? Number.NaN);
  if (seconds > 0) return seconds;
  throw new UsageError(
    `${flag} takes a number of seconds, or one with s, m, h, d or w after it, such as 30d.`,
  );
}
