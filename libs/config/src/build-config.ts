import { urlKeyOf, usesSse } from "./check-transport.ts";
import { defaultIsolation } from "./known-state.ts";
import { buildOAuth } from "./oauth-schema.ts";
import { capSeconds } from "./seconds.ts";
import type { HttpServer, Isolation, ServerConfig, ServerOptions, StdioServer } from "./server.ts";
import type { Definition } from "./server-schema.ts";
import { splitCommand } from "./split-command.ts";

/** Applies defaults to a checked entry, and reduces the hosts' spellings to one. */
export function buildConfig(name: string, definition: Definition): ServerConfig {
  const urlKey = urlKeyOf(definition);
  if (urlKey) return buildHttp(name, definition, definition[urlKey]?.trim() ?? "");
  return buildStdio(name, definition);
}

function buildStdio(name: string, definition: Definition): StdioServer {
  const [command = "", ...leadingArgs] = splitCommand(definition.command?.trim() ?? "");
  const args = [...leadingArgs, ...(definition.args ?? []).map(String)];
  const isolation = definition.isolation ?? defaultIsolation([command, ...args]);
  const { cwd, envFile, pool } = definition;
  return {
    // Under `fresh` each running call is a process, so far fewer fit.
    ...buildOptions(name, definition, isolation, isolation === "fresh" ? 16 : 256),
    transport: "stdio",
    command,
    args,
    env: asText(definition.env),
    ...(cwd && { cwd }),
    ...(envFile && { envFile }),
    ...(pool && { pool }),
  };
}

function buildHttp(name: string, definition: Definition, url: string): HttpServer {
  const headers = asText(definition.headers);
  const hasOwnAuthorization = Object.keys(headers).some((header) => header.toLowerCase() === "authorization");
  const oauth = hasOwnAuthorization ? undefined : buildOAuth(definition.oauth);
  return {
    ...buildOptions(name, definition, definition.isolation ?? "fresh", 256),
    transport: usesSse(definition, url) ? "sse" : "http",
    url,
    headers,
    ...(oauth && { oauth }),
  };
}

function buildOptions(
  name: string,
  definition: Definition,
  isolation: Isolation,
  defaultConcurrency: number,
): ServerOptions {
  const { description, timeout, includeTools, excludeTools = [], disabledTools = [] } = definition;
  return {
    name,
    ...(description && { description }),
    disabled: definition.disabled === true || definition.enabled === false,
    ...(timeout && { timeoutSeconds: capSeconds(timeout) }),
    isolation,
    spares: definition.spares ?? (isolation === "fresh" ? 1 : 0),
    alwaysLoad: definition.always_load ?? [],
    prefix: definition.prefix ?? true,
    ...(definition.pin_definitions && { pinsDefinitions: true }),
    ...(includeTools && { includeTools }),
    excludeTools: [...new Set([...excludeTools, ...disabledTools])],
    sampling: definition.sampling ?? false,
    roots: definition.roots ?? false,
    maxConcurrency: definition.max_concurrency ?? defaultConcurrency,
    maxQueue: definition.max_queue ?? 256,
    maxSessions: definition.max_sessions ?? 32,
    idleTimeoutSeconds: capSeconds(definition.idle_timeout ?? 600),
  };
}

function asText(values: Definition["env"] = {}): Record<string, string> {
  const present = Object.entries(values).filter(([, value]) => value !== null);
  return Object.fromEntries(present.map(([name, value]) => [name.trim(), String(value)]));
}
