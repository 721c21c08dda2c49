import { z } from "zod";
import { DURATION, secondsOf } from "./durations.ts";

/** The message for a section of the settings that is not a mapping. */
export const SECTION = 'must hold indented "key: value" lines, with a space after each colon';

// The messages differ by file, since JSON needs quotes and YAML mostly does not.
export const jsonText = z.string("must be text in double quotes");
export const jsonFlag = z.boolean("must be true or false, without quotes");
export const yamlText = z.string("must be text; put it in quotes");
export const yamlFlag = z.boolean("must be true or false");

/** Reads `"16"` as 16. */
export function unquoted(value: unknown): unknown {
  return typeof value === "string" && /^\s*\d+\s*$/.test(value) ? Number(value) : value;
}

export function wholeNumber(min: number, max: number): z.ZodType<number> {
  return z.preprocess(unquoted, z.int(`must be a whole number from ${min} to ${max}`).min(min).max(max));
}

export const positiveInteger = z.preprocess(unquoted, z.int("must be a whole number above 0").positive());

export const httpUrl = z.url({
  protocol: /^https?$/,
  error: "must be a URL that starts with http:// or https://",
});

/** A number of seconds, or text with a unit, as seconds. */
export function duration(rule: string, isValid: (seconds: number) => boolean): z.ZodType<number> {
  const message = `must be a duration ${rule}: a number of seconds, or text such as "90s", "5m" or "2h"`;
  return z
    .union(
      [
        isValid(0) ? z.number(message).min(0) : z.number(message).positive(),
        z.string(message).regex(DURATION),
      ],
      message,
    )
    .transform(secondsOf)
    .refine((value) => Number.isFinite(value) && isValid(value), message);
}

export const seconds = duration("above 0", (value) => value > 0);

export const DISCOVERY_MODES = ["auto", "eager", "deferred"] as const;

export type DiscoveryMode = (typeof DISCOVERY_MODES)[number];

export const discoveryMode = z.enum(DISCOVERY_MODES, "must be auto, eager or deferred");

/** Below the least, a result's summary would not fit. */
export const resultTokens = wholeNumber(500, 1_000_000);
