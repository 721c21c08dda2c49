import { isObject, mapValues, objectOf, stringOf } from "@toolyard/base";
import { type Entry, isTextList, without } from "../entry-texts.ts";

type Values = Record<string, unknown>;

const VARIABLE_NAME = /^[A-Za-z_]\w*$/;
const ONE_VARIABLE = /^(?:\$?\{(?:env:)?([A-Za-z_]\w*)\}|\$([A-Z_][A-Z0-9_]*))$/;

const asValues = (value: unknown): Values | undefined => (isObject(value) ? value : undefined);
const areVariables = (names: unknown): names is string[] =>
  isTextList(names) && names.every((name) => VARIABLE_NAME.test(name));
const asBearer = (token: unknown): Values | undefined =>
  typeof token === "string" && token
    ? { Authorization: `Bearer ${token.replace(/^Bearer\s+/i, "")}` }
    : undefined;
const asBearerVariable = (name: unknown): Values | undefined =>
  areVariables([name]) ? asBearer(`\${${name}}`) : undefined;

/** Keys of opencode, Codex and mcporter, with what each adds to `env` or to `headers`. */
const SOURCES: Array<[key: string, into: "env" | "headers", read: (value: unknown) => Values | undefined]> = [
  ["environment", "env", asValues],
  ["env_vars", "env", forwardedVariables],
  ["http_headers", "headers", asValues],
  ["env_http_headers", "headers", headerVariables],
  ["bearer_token_env_var", "headers", asBearerVariable],
  ["bearerTokenEnv", "headers", asBearerVariable],
  ["bearer_token_env", "headers", asBearerVariable],
  ["bearerToken", "headers", asBearer],
  ["bearer_token", "headers", asBearer],
];

/** Moves other clients' variables, headers and tokens into `env`, `headers` and `oauth`. */
export function respellCredentials(written: Entry): Entry {
  let entry = respellOAuth(written);
  for (const [key, into, read] of SOURCES) {
    const values = read(entry[key]);
    const own = entry[into] ?? {};
    if (!values || !isObject(own) || (into === "headers") === Boolean(entry.command)) continue;
    // A variable's own value comes before a forwarded one, but a token replaces the header that it sets.
    const merged = into === "env" ? { ...values, ...own } : { ...withoutHeaders(own, values), ...values };
    entry = { ...without(entry, key), [into]: merged };
  }
  return entry;
}

/** Codex passes these on where they are set, and does without them otherwise. */
function forwardedVariables(list: unknown): Values | undefined {
  const names = Array.isArray(list) && list.map((item) => (isObject(item) ? item.name : item));
  return areVariables(names) ? Object.fromEntries(names.map((name) => [name, `\${${name}:-}`])) : undefined;
}

function headerVariables(headers: unknown): Values | undefined {
  if (!isObject(headers) || !areVariables(Object.values(headers))) return undefined;
  return mapValues(headers, (name) => `\${${name}:-}`);
}

function withoutHeaders(headers: Values, replaced: Values): Values {
  const names = new Set(Object.keys(replaced).map((name) => name.toLowerCase()));
  return without(headers, ...Object.keys(headers).filter((name) => names.has(name.toLowerCase())));
}

function respellOAuth(written: Entry): Entry {
  // Signing in is the default.
  const entry = written.auth === "oauth" ? without(written, "auth") : written;
  const oauth = objectOf(entry.oauth);
  const [, braced, bare] = ONE_VARIABLE.exec(stringOf(oauth.clientSecret)) ?? [];
  const variable = braced ?? bare;
  if (!variable) return entry;
  return { ...entry, oauth: { client_secret_env: variable, ...without(oauth, "clientSecret") } };
}
