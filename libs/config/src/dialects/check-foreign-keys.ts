import { isObject } from "@toolyard/base";
import { intendedKey, normalizeKey } from "../errors/key-spelling.ts";
import { errorAt, type Finding, quotePath, warningAt } from "../errors/problem.ts";
import { isKnownKey, serverSchema } from "../schema/server-schema.ts";
import { isSecretName } from "../secrets/secret-name.ts";

/** Keys that other MCP hosts use, which hold no secret and which a server works without. */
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

/** Ignoring one of these keys would run the server without its credentials. Matched against `normalizeKey(key)`. */
const CREDENTIAL_KEYS: readonly RegExp[] = [
  /^auth(?!ors?$)|header|token(?!s)|secret|password|apikey|credential/,
  /^env(?:s|vars|variables|file)?$|^environment/,
  /^request(?:init|options)$/,
  /^target(?:audience|serviceaccount)$/,
];

/** Ignoring one of these would serve what the user has switched off. */
const SWITCH_KEY =
  /^(?:include|exclude|enable|disable|allow|block|deny|denie)?(?:e?d)?tools$|^(?:dis|en)abled?$/;

/** Checks each key that the schema lacks: a warning, or an error if ignoring the key would do harm. */
export function checkForeignKeys(entry: Record<string, unknown>): Finding[] {
  const foreign = Object.keys(entry).filter((key) => !isKnownKey(key));
  return foreign.map((key) => checkForeignKey(key, entry));
}

function checkForeignKey(key: string, entry: Record<string, unknown>): Finding {
  const quoted = quotePath([key]);
  const value = entry[key];
  if (UNUSED_HOST_KEYS.includes(key)) return warningAt([key], `${quoted} is not used by Toolyard`);

  const meant = intendedKey(key, Object.keys(serverSchema.shape));
  if (SWITCH_KEY.test(normalizeKey(key)) && !allowsEverything(key, value)) {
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
  return isSecretName(key) || CREDENTIAL_KEYS.some((pattern) => pattern.test(normalizeKey(key)));
}

function allowsEverything(key: string, value: unknown): boolean {
  return key === "tools" && Array.isArray(value) && value.includes("*");
}

function isEmpty(value: unknown): boolean {
  return !value || value === "none" || (isObject(value) && Object.keys(value).length === 0);
}
