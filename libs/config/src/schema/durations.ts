import { type Finding, warningAt } from "../errors/problem.ts";

/** 24 days. A timer fires at once past 2^31 ms (24.8 days); the rest is room for a grace period. */
const MAX_SECONDS = 24 * 24 * 60 * 60;

export function capSeconds(seconds: number): number {
  return Math.min(seconds, MAX_SECONDS);
}

/** Other MCP hosts count in milliseconds, so a round thousand or many hours is likely a mistake. */
export function millisecondsWarning(label: string, seconds: number): string | undefined {
  const suspicious = seconds >= 10_000 || (seconds >= 1000 && seconds % 1000 === 0);
  if (!suspicious) return undefined;
  return `${label} is ${seconds}, which looks like milliseconds but is read as seconds; for ${seconds / 1000} s, write ${seconds / 1000}`;
}

/** Warns of each duration that looks like milliseconds. The keys are dotted paths. */
export function checkDurations(durations: Record<string, number | undefined>): Finding[] {
  return Object.entries(durations).flatMap(([key, seconds = 0]) => {
    const message = millisecondsWarning(`"${key}"`, seconds);
    return message ? [warningAt(key.split("."), message)] : [];
  });
}
