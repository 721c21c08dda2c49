import { z } from "zod";

/** The message for a section of the settings that is not a mapping. */
export const SECTION = 'must hold indented "key: value" lines, with a space after each colon';

// The messages differ by file, since JSON needs quotes and YAML mostly does not.
export const jsonText = z.string("must be text in double quotes");
export const jsonFlag = z.boolean("must be true or false, without quotes");
export const yamlText = z.string("must be text; put it in quotes");
export const yamlFlag = z.boolean("must be true or false");

export function wholeNumber(min: number, max: number): z.ZodInt {
  return z.int(`must be a whole number from ${min} to ${max}, without quotes`).min(min).max(max);
}

export const httpUrl = z.url({
  protocol: /^https?$/,
  error: "must be a URL that starts with http:// or https://",
});

export const seconds = z.number("must be a number of seconds above 0, without quotes or a unit").positive();

export const DISCOVERY_MODES = ["auto", "eager", "deferred"] as const;

export type DiscoveryMode = (typeof DISCOVERY_MODES)[number];

export const discoveryMode = z.enum(DISCOVERY_MODES, "must be auto, eager or deferred");
