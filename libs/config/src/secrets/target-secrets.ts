import { unescape as percentDecode } from "node:querystring";
import { isInheritedName } from "../environment/child-env.ts";
import type { Env } from "../environment/env.ts";
import { type Replace, replaceInArguments, replaceInText, replaceInUrl } from "./find-secrets.ts";
import { isSecretName } from "./secret-name.ts";

/** Masking these would garble a log and protect nothing. */
const TRIVIAL: readonly RegExp[] = [
  /^(?:.{0,3}|\d{1,5})$/s,
  /^(?:true|false|null|none|default|enabled|disabled)$/i,
  /^(?:debug|info|warn|warning|error|verbose)$/i,
  /^(?:production|development|staging|test|local|localhost|127\.0\.0\.1)$/i,
  /^(?:bearer|basic|application\/json|text\/event-stream)$/i,
];

export const PATH = /^(?:[/\\]|~\/|\.\.?[/\\]|[A-Za-z]:[/\\])/;
const PLAIN_PATH = /^(?:\/[\w.-]+)+$/;

export function stdioSecrets(args: string[], env: Env, used: Map<string, string>): string[] {
  const fromEnv = Object.entries(env).flatMap(([name, value = ""]) => [
    ...(maybeSecret(name, value) ? [value] : []),
    ...collect((replace) => replaceInText(value, replace)),
  ]);
  const fromArgs = [
    ...collect((replace) => replaceInArguments(args, replace)),
    ...collect((replace) => args.map((arg) => replaceInText(arg, replace))),
  ];
  return worthMasking([...fromEnv, ...fromArgs, ...variableSecrets(used)]);
}

export function httpSecrets(
  url: string,
  headers: Record<string, string>,
  used: Map<string, string>,
): string[] {
  const fromUrl = collect((replace) => replaceInUrl(url, replace));
  return worthMasking([...Object.values(headers), ...fromUrl, ...variableSecrets(used)]);
}

function variableSecrets(used: Map<string, string>): string[] {
  return [...used].filter(([name, value]) => maybeSecret(name, value)).map(([, value]) => value);
}

/** A name such as GH says nothing, so every value counts except a path or an inherited variable's. */
function maybeSecret(name: string, value: string): boolean {
  return isCredential(name, value) || !(isInheritedName(name) || PATH.test(value));
}

/** A base64 key may start with a slash, so under a secret's name only a path with an extension is exempt. */
export function isCredential(name: string, value: string): boolean {
  return isSecretName(name) && !(PATH.test(value) && /\.\w+$/.test(value));
}

function collect(search: (replace: Replace) => unknown): string[] {
  const found: string[] = [];
  search((secret) => {
    if (!PLAIN_PATH.test(secret)) found.push(secret, percentDecode(secret));
    return secret;
  });
  return found;
}

/** A server may print a token without its scheme, and a key of many lines is logged a line at a time. */
export function worthMasking(values: string[]): string[] {
  const parts = values.flatMap((value) => [value, withoutScheme(value), ...value.split(/\r?\n/)]);
  const distinct = new Set(parts.map((part) => part.trim()));
  return [...distinct].filter((part) => !TRIVIAL.some((pattern) => pattern.test(part)));
}

export function withoutScheme(value: string): string {
  return value.replace(/^(?:Bearer|Basic|Token) +/i, "");
}
