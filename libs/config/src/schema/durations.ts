import { type Finding, warningAt } from "../errors/problem.ts";

/** 24 days. A timer fires at once past 2^31 ms (24.8 days); the rest is room for a grace period. */
const MAX_SECONDS = 24 * 24 * 60 * 60;

const UNIT_MS: Record<string, number> = { ms: 1, s: 1000, m: 60_000, h: 3_600_000, d: 86_400_000 };

export const DURATION = /^\s*(\d+(?:\.\d+)?) ?(ms|s|m|h|d)?\s*$/;

/** The seconds in `90`, `"90"` or `"1.5m"`. Anything else gives NaN. */
export function secondsOf(duration: unknown): number {
  if (typeof duration === "number") return duration;
  const [, amount, unit = "s"] = (typeof duration === "string" && DURATION.exec(duration)) || [];
  return (Number(amount) * (UNIT_MS[unit] ?? Number.NaN)) / 1000;
}

/** The number in a duration that states no unit. */
export function bareNumberOf(duration: unknown): number | undefined {
  const number = secondsOf(duration);
  return Number.isNaN(number) || /[smhd]\s*$/.test(String(duration)) ? undefined : number;
}

export function capSeconds(seconds: number): number {
  return Math.min(seconds, MAX_SECONDS);
}

/**
 * The unit of a bare timeout from an unknown client, where only one is plausible: nobody allows a call
 * 60 ms or 30,000 s, and 3600 is a round number only in seconds.
 */
export function plausibleUnitOf(timeout: number): "s" | "ms" | undefined {
  if (timeout < 1000 || (timeout % 600 === 0 && timeout % 1000 !== 0)) return "s";
  return timeout >= 5000 && timeout % 500 === 0 ? "ms" : undefined;
}

/** Whether an entry's `timeout` was pasted from a client that counts in milliseconds, as `30000` is. */
export function isPastedMilliseconds(timeout: unknown): boolean {
  const number = bareNumberOf(timeout) ?? 0;
  return number >= 5000 && number % 1000 === 0;
}

/** Other MCP hosts count in milliseconds, so a round thousand or many hours with no unit is likely a mistake. */
export function millisecondsWarning(label: string, duration: unknown): string | undefined {
  const number = bareNumberOf(duration) ?? 0;
  const suspicious = number >= 10_000 || (number >= 1000 && number % 1000 === 0);
  if (!suspicious || plausibleUnitOf(number) === "s") return undefined;
  return `${label} is ${number}, which looks like milliseconds, but a bare number means seconds; write "${number / 1000}s" or "${number}s"`;
}

/** Warns of each duration, as written, that looks like milliseconds. The keys are dotted paths. */
export function checkDurations(durations: Record<string, unknown>): Finding[] {
  return Object.entries(durations).flatMap(([key, duration]) => {
    const message = millisecondsWarning(`"${key}"`, duration);
    return message ? [warningAt(key.split("."), message)] : [];
  });
}
