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
  "required",
  "startup_timeout_sec",
  "startup_timeout_ms",
  "supports_parallel_tool_calls",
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

/** Ignoring one of these could serve what the user has switched off or confined. Matched against `normalizeKey(key)`. */
const RESTRICTING_KEYS: readonly RegExp[] = [
  /^(?:\w*(?:clude|able|allow|block|den[yi]|hid|only|select|visible|ignore|forbid|restrict|filter|active|expose)(?!\w*approve)\w*)?tools$/,
  /^tool(?:sets?|names|filter|polic|access|permission|config)/,
  /^(?:is)?(?:(?:dis|en)abled?|(?:in)?active|hidden|paused|readonly)$/,
  /^(?:include|exclude|allow|block|deny|denie|disable|disallow|forbid|restrict)(?:e?d|den|ions?)?$/,
  /^(?:allowed|blocked|denied|disabled|enabled|excluded?|included?)(?:prompts|resources|dir|path|domain|host)/,
  /(?:allow|block|deny|white|black)list|^filters?$|^permissions?$|^sandbox/,
];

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
  const restriction = restrictionAt([key], value);
  if (restriction) {
    const fix = meant ? `"${meant}"` : '"includeTools", "excludeTools", "disabled" or "sandbox"';
    const message = `${quotePath(restriction)} is not read, so what it switches off would be served; write ${fix} in its place`;
    return errorAt(restriction, message);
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

/** The path of the first key, at any depth, that may restrict the server. */
function restrictionAt(path: string[], value: unknown): string[] | undefined {
  const key = normalizeKey(path.at(-1) ?? "");
  // Inside another setting, as in "logging": { "enabled": false }, a switch is that setting's own.
  const isOwnSwitch = path.length > 1 && /abled?$|active$/.test(key) && path[0] !== "options";
  if (!isOwnSwitch && RESTRICTING_KEYS.some((pattern) => pattern.test(key))) {
    return restrictsNothing(key, value) ? undefined : path;
  }
  if (!isObject(value) || path.length > 3 || /^(?:meta|metadata|capabilities)$/.test(key)) return undefined;
  return Object.entries(value)
    .map(([name, inner]) => restrictionAt([...path, name], inner))
    .find(Boolean);
}

function restrictsNothing(key: string, value: unknown): boolean {
  if (value === null || (isObject(value) && Object.keys(value).length === 0)) return true;
  const isOff = value === false || (Array.isArray(value) && value.length === 0);
  return isOff && /exclude|block|black|den[yi]|dis|inactive|hidden|paused|readonly|sandbox/.test(key);
}

function isEmpty(value: unknown): boolean {
  return !value || value === "none" || (isObject(value) && Object.keys(value).length === 0);
}
