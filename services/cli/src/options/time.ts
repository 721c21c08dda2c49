import { parseDuration } from "./duration.ts";

/** Converts an age such as 24h to a time. A date or a time is passed on, for the gateway to validate. */
export function timeOf(text: string | undefined, flag: string): string | undefined {
  if (text === undefined || /^\d{4}-/.test(text)) return text;
  return new Date(Math.max(0, Date.now() - parseDuration(text, flag) * 1000)).toISOString();
}
