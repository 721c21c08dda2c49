import { isSecretName } from "./secret-name.ts";

/** Gets a piece of text that may be a secret, and returns what to put in its place. */
export type Replace = (secret: string) => string;

const SCHEME = String.raw`[a-z][\w+.-]*://`;
const WHOLE_URL = new RegExp(`^${SCHEME}`, "i");
export const URL_IN_TEXT = new RegExp(String.raw`(?<![\w+.-])${SCHEME}[^\s"']+`, "gi");

// People leave / and # unescaped in a password, so all that follows a colon counts, unless it is a port.
const USER_AND_PASSWORD = String.raw`[^/\s:]*:(?!\d+/)[^?]*`;
const USER_INFO = String.raw`(?<userInfo>${USER_AND_PASSWORD}|[^/\s]+)(?=@)`;
// Matching a stretch that has no @ saves searching it again from each :// in it.
const NO_USER_INFO = `${USER_AND_PASSWORD}(?=://)`;
const AFTER_SCHEME = new RegExp(`(?<=^|://)(?!${SCHEME})(?:${USER_INFO}|${NO_USER_INFO})`, "gi");
const QUERY_VALUE = /(?<=[?&#][^=&#?]*=)[^&#]+|(?<=\?)[^=&#?]+(?=$|[&#])/g;
const OPAQUE_SEGMENT = /(?<=[^/]\/)(?=[\w=-]*\d)[\w=-]{24,}(?=$|[/?#])/g;

// A name and its value, written `--name value`, `name=value` or `"name": "value"`.
const FLAG = String.raw`--?[\w-]+(?= +[^-\s])`;
const KEY = String.raw`[\w.-]+(?=["']?(?:=|:(?!-)))`;
const LABEL = new RegExp(String.raw`(?<![\w.-])(${FLAG}|${KEY})["']?[=:]? *`, "g");
const VALUE = /^(?:"[^"]*"|'[^']*'|(?:(?:Bearer|Basic|Token) +)?[^\s;&"']+)/;

const AFTER_BEARER = /(?<=\bBearer )[^\s"']+/g;
const VENDOR_TOKEN = /\b(?:sk[-_]|gh[pousr]_|github_pat_|glpat-|xox[a-z]-|AKIA|AIza|eyJ)[\w.-]{12,}/g;

/** Replaces credentials, query values and token-like path segments. The URL may hold `${VAR}` references. */
export function replaceInUrl(url: string, replace: Replace): string {
  return replaceFirstUserInfo(url, replace)
    .replace(QUERY_VALUE, (value) => replace(value))
    .replace(OPAQUE_SEGMENT, (segment) => replace(segment));
}

/** Replaces what looks like a secret in free text: a shell line, inline JSON or a connection string. */
export function replaceInText(text: string, replace: Replace): string {
  const afterUrls = WHOLE_URL.test(text)
    ? replaceInUrl(text, replace)
    : text.replace(URL_IN_TEXT, (url) => replaceInUrl(url, replace));
  return replaceNamedValues(afterUrls, replace)
    .replace(AFTER_BEARER, (token) => replace(token))
    .replace(VENDOR_TOKEN, (token) => replace(token));
}

export function replaceInArguments(args: string[], replace: Replace): string[] {
  return args.map((arg, index) => {
    const start = secretStart(arg, args[index - 1] ?? "", args[index - 2] ?? "");
    if (start === undefined) return replaceInText(arg, replace);
    return arg.slice(0, start) + replace(arg.slice(start));
  });
}

/** Where the secret begins, for an argument that is a secret from there to its end. */
function secretStart(arg: string, previous: string, beforePrevious: string): number | undefined {
  if (/^--?[\w-]+$/.test(previous) && isSecretName(previous) && !arg.startsWith("--")) return 0;
  // Some proxies take a header as two arguments: --headers Name value.
  if (beforePrevious === "--headers" && /^\w[\w-]*$/.test(previous)) return 0;

  const [label, flag, name = ""] = /^(--(?:env|header)=)?([\w.-]+)[=:] *(?=.)/.exec(arg) ?? [];
  const setsEnvOrHeader = flag !== undefined || /^(?:-e|--env|-H|--headers?)$/.test(previous);
  return setsEnvOrHeader || isSecretName(name) ? label?.length : undefined;
}

function replaceFirstUserInfo(url: string, replace: Replace): string {
  for (const { 0: text, index, groups } of url.matchAll(AFTER_SCHEME)) {
    if (!groups?.userInfo) continue;
    return url.slice(0, index) + replaceUserInfo(text, replace) + url.slice(index + text.length);
  }
  return url;
}

function replaceUserInfo(userInfo: string, replace: Replace): string {
  // The first colon that is not inside a reference such as ${env:USER}.
  const colon = [...userInfo.matchAll(/\$\{[^}]*|:/g)].find(([text]) => text === ":")?.index;
  if (colon === undefined) return replace(userInfo);
  return `${replace(userInfo.slice(0, colon))}:${replace(userInfo.slice(colon + 1))}`;
}

function replaceNamedValues(text: string, replace: Replace): string {
  let result = "";
  let position = 0;
  for (const { 0: label, 1: name = "", index } of text.matchAll(LABEL)) {
    if (index < position || !isSecretName(name)) continue;
    const value = VALUE.exec(text.slice(index + label.length))?.[0] ?? "";
    const quote = /^["']/.exec(value)?.[0] ?? "";
    const secret = quote ? value.slice(1, -1) : value;
    result += text.slice(position, index) + label + quote + replace(secret) + quote;
    position = index + label.length + value.length;
  }
  return result + text.slice(position);
}
