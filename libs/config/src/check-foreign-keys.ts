import { isObject } from "@toolyard/base";
import { fold, intendedKey } from "./key-spelling.ts";
import { errorAt, type Finding, quotePath, warningAt } from "./problem.ts";
import { isSecretName } from "./secret-name.ts";
import { isKnownKey, serverSchema } from "./server-schema.ts";

/** Keys of other hosts that hold no secret and that a server works without. */
export const UNUSED_HOST_KEYS: readonly string[] = [
  "alwaysAllow",
  "autoApprove",
  "dev",
  "gallery",
  "name",
  "trust",
  "version",
  "watchPaths",
];

const USE_HEADERS =
  'write "headers": { "Authorization": "Bearer ${TOKEN}" }, or the header that the server expects';
const USE_ENV = 'write "env": { "API_KEY": "${API_KEY}" }, with the variable that the server expects';

/** Ignoring one of these keys would run the server without its credentials. Matched against `fold(key)`. */
const CREDENTIAL_KEYS: readonly RegExp[] = [
  /^auth(?!ors?$)|header|token(?!s)|secret|password|apikey|credential/,
  /^env(?:s|vars|variables|file)?$|^environment/,
  /^request(?:init|options)$/,
  /^target(?:audience|serviceaccount)$/,
];

/** Ignoring one of these would serve what the user has switched off. */
const SWITCH_KEY =
  /^(?:include|exclude|enable|disable|allow|block|deny|denie)?(?:e?d)?tools$|^(?:dis|en)abled?$/;

/** Judges each key that the schema does not have: a warning, unless ignoring it would do harm. */
export function checkForeignKeys(entry: Record<string, unknown>): Finding[] {
  const foreign = Object.keys(entry).filter((key) => !isKnownKey(key));
  return foreign.map((key) => judge(key, entry));
}

function judge(key: string, entry: Record<string, unknown>): Finding {
  const quoted = quotePath([key]);
  const value = entry[key];
  if (UNUSED_HOST_KEYS.includes(key)) return warningAt([key], `${quoted} is not used by Toolyard`);

  const meant = intendedKey(key, Object.keys(serverSchema.shape));
  if (SWITCH_KEY.test(fold(key)) && !allowsEverything(key, value)) {
    const fix = meant ? `"${meant}"` : '"includeTools", "excludeTools" or "disabled"';
    return errorAt([key], `${quoted} is not read, so what it switches off would be served; write ${fix}`);
  }
  if (holdsCredentials(key) && !isEmpty(value)) {
    const advice = "command" in entry ? USE_ENV : USE_HEADERS;
    const fix = meant ? `write "${meant}"` : advice;
    return errorAt(
      [key],
      `${quoted} is not read, so the server would get no credentials; remove it and ${fix}`,
    );
  }
  const hint = meant ? `; write "${meant}"` : "";
  return warningAt([key], `unknown key ${quoted} is ignored${hint}`);
}

function holdsCredentials(key: string): boolean {
  return isSecretName(key) || CREDENTIAL_KEYS.some((pattern) => pattern.test(fold(key)));
}

function allowsEverything(key: string, value: unknown): boolean {
  return key === "tools" && Array.isArray(value) && value.includes("*");
}

function isEmpty(value: unknown): boolean {
  return !value || value === "none" || (isObject(value) && Object.keys(value).length === 0);
}
