import { needsShell, splitCommand } from "../dialects/split-command.ts";
import { withoutReferences } from "../environment/references.ts";
import { errorAt, type Finding, quotePath, warningAt } from "../errors/problem.ts";
import { checkGrant } from "../schema/oauth-schema.ts";
import { type Definition, TYPE_KEYS, URL_KEYS } from "../schema/server-schema.ts";
import { isSecretName } from "../secrets/secret-name.ts";
import { headerFault, isWebAddress, urlFault } from "./http-rules.ts";

type UrlKey = (typeof URL_KEYS)[number];

export function urlKeyOf(definition: Definition): UrlKey | undefined {
  return URL_KEYS.find((key) => definition[key]?.trim());
}

/** The transport of a remote server, where its entry states one. Gemini CLI's `httpUrl` states it too. */
export function statedTransport(definition: Definition): "http" | "sse" | undefined {
  if (TYPE_KEYS.some((key) => definition[key] === "sse")) return "sse";
  return TYPE_KEYS.some((key) => definition[key]) || definition.httpUrl?.trim() ? "http" : undefined;
}

/** Checks that the entry describes exactly one way to reach its server. */
export function checkTransport(definition: Definition): Finding[] {
  const urlKey = urlKeyOf(definition);
  const command = definition.command?.trim();
  const source = definition.openapi?.trim();
  const remoteKey = source ? "openapi" : urlKey;
  if (command && remoteKey) {
    return [errorAt([remoteKey], `has both "command" and "${remoteKey}"; keep one, or make two entries`)];
  }
  if (command) return checkStdio(definition, command);
  if (source) return checkOpenApi(definition, source, urlKey);
  if (urlKey) return checkHttp(definition, urlKey);
  return [errorAt([], 'needs a "command" to run or a "url" to connect to')];
}

function checkStdio(definition: Definition, command: string): Finding[] {
  const findings = checkCommand(command);
  for (const key of TYPE_KEYS) {
    if (definition[key] === undefined || definition[key] === "stdio") continue;
    findings.push(errorAt([key], `"${key}" is for a server with a "url"; with "command", write "stdio"`));
  }
  if (Object.keys(definition.headers ?? {}).length > 0) {
    const message = '"headers" never reach a server that is run by "command"; pass credentials in "env"';
    findings.push(errorAt(["headers"], message));
  }
  if (definition.query) findings.push(warningAt(["query"], '"query" is only for a server that has a URL'));
  if (definition.oauth) findings.push(warningAt(["oauth"], '"oauth" is only for a server that has a URL'));
  for (const name of Object.keys(definition.env ?? {})) {
    if (/^[^=\s\0]+$/.test(name)) continue;
    const path = ["env", name];
    const fix = 'write "NAME": "value", with no space or = in the name';
    findings.push(errorAt(path, `${quotePath(path)} is not a valid variable name; ${fix}`));
  }
  return findings;
}

function checkCommand(command: string): Finding[] {
  if (splitCommand(command).length === 1) return [];
  const fix = 'keep only the program there, and list each argument in "args"';
  if (needsShell(command)) return [errorAt(["command"], `"command" is not run by a shell; ${fix}`)];
  return [warningAt(["command"], `"command" is split at its spaces; ${fix}`)];
}

function checkOpenApi(definition: Definition, source: string, urlKey: UrlKey | undefined): Finding[] {
  const findings = checkHttp(definition, urlKey);
  const fault = /^[a-z][a-z\d+.-]+:\/\//i.test(source) && !source.includes("${") && urlFault(source);
  if (fault) findings.push(errorAt(["openapi"], `"openapi" ${fault}, or be the path of a file`));
  const { oauth } = definition;
  const signsIn = oauth && !oauth.disabled && oauth.enabled !== false && oauth.grant !== "client_credentials";
  if (signsIn && !urlKey && !isWebAddress(source))
    findings.push(errorAt(["oauth"], '"oauth" needs the API\'s address; add "url"'));
  return findings;
}

function checkHttp(definition: Definition, urlKey: UrlKey | undefined): Finding[] {
  return [
    ...(urlKey ? checkUrl(definition, urlKey, definition[urlKey]?.trim() ?? "") : []),
    ...checkGrant(definition.oauth),
    ...checkHttpType(definition),
    ...checkHeaders(definition),
    ...checkProcessKeys(definition),
  ];
}

function checkUrl(definition: Definition, urlKey: UrlKey, url: string): Finding[] {
  const conflicting = URL_KEYS.find((key) => definition[key]?.trim() && definition[key].trim() !== url);
  if (conflicting) return [errorAt([conflicting], `"${urlKey}" and "${conflicting}" differ; keep one`)];

  // Only the scheme can be checked before the variables are known.
  const hasReferences = withoutReferences(url, "braced") !== url;
  if (url.startsWith("${") || (hasReferences && /^https?(?::\/\/|\$)/i.test(url))) return [];
  const fault = urlFault(url);
  return fault ? [errorAt([urlKey], `"${urlKey}" ${fault}`)] : [];
}

function checkHttpType(definition: Definition): Finding[] {
  const sse = statedTransport(definition) === "sse";
  return TYPE_KEYS.flatMap((key) => {
    const type = definition[key];
    if (type === "stdio") {
      return [errorAt([key], `"${key}" is "stdio", which needs a "command"; with a URL, write "http"`)];
    }
    if (type === undefined || type === "sse" || !sse) return [];
    return [warningAt([key], `"${key}" is overruled by another key that says "sse"; keep one`)];
  });
}

function checkHeaders(definition: Definition): Finding[] {
  return Object.entries(definition.headers ?? {}).flatMap(([name, value]) => {
    const fault = headerFault(name.trim(), withoutReferences(String(value).trim(), "braced"));
    const path = ["headers", name];
    return fault ? [errorAt(path, `${quotePath(path)} ${fault}`)] : [];
  });
}

function checkProcessKeys(definition: Definition): Finding[] {
  const keys = ["args", "env", "envFile", "cwd", "pool", "sandbox"] as const;
  const present = keys.filter((key) => Object.keys(definition[key] ?? {}).length > 0);
  return present.map((key) => {
    if (key === "env" && Object.keys(definition.env ?? {}).some(isSecretName)) {
      const fix = 'send credentials with "headers": { "Authorization": "Bearer ${TOKEN}" }';
      return errorAt([key], `"env" never reaches a server that has a URL; remove it and ${fix}`);
    }
    return warningAt([key], `"${key}" is not used for a server that has a URL`);
  });
}
