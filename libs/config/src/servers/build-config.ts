import { splitCommand } from "../dialects/split-command.ts";
import { capSeconds } from "../schema/durations.ts";
import { buildOAuth } from "../schema/oauth-schema.ts";
import type {
  HttpServer,
  LocalServer,
  SandboxRules,
  ServerConfig,
  ServerOptions,
  StdioServer,
} from "../schema/server-config.ts";
import type { Definition } from "../schema/server-schema.ts";
import { statedTransport, urlKeyOf } from "./check-transport.ts";
import { isWebAddress } from "./http-rules.ts";
import { needsCallsInTurn } from "./keeps-files.ts";

/** Applies defaults to a checked entry, and reduces the hosts' spellings to one. */
export function buildConfig(name: string, definition: Definition): ServerConfig {
  const urlKey = urlKeyOf(definition);
  const url = urlKey && definition[urlKey]?.trim();
  const source = definition.openapi?.trim();
  if (source) return buildOpenApi(name, definition, source, url);
  return url ? buildHttp(name, definition, url) : buildStdio(name, definition);
}

function buildOpenApi(name: string, definition: Definition, source: string, url?: string): HttpServer {
  const { detect, oauth, includeTools, excludeTools, ...server } = buildHttp(name, definition, url ?? source);
  return {
    ...server,
    transport: "openapi",
    excludeTools: [],
    // A grant is for an address, which a file alone does not give.
    ...(oauth && (url || isWebAddress(source)) && { oauth }),
    openapi: { source, hasOwnUrl: url !== undefined, include: includeTools, exclude: excludeTools },
  };
}

function buildStdio(name: string, definition: Definition): StdioServer {
  const [command = "", ...leadingArgs] = splitCommand(definition.command?.trim() ?? "");
  const args = [...leadingArgs, ...(definition.args ?? []).map(String)];
  const { cwd, envFile, pool, sandbox = true } = definition;
  const { max_concurrency = needsCallsInTurn({ command, args }) ? 1 : undefined } = definition;
  return {
    ...buildOptions(name, { ...definition, max_concurrency }, true),
    transport: "stdio",
    command,
    args,
    env: asText(definition.env),
    ...(cwd && { cwd }),
    ...(envFile && { envFile }),
    ...(pool && { pool }),
    ...(sandbox !== true && { sandbox: sandbox && buildSandbox(sandbox) }),
  };
}

function buildSandbox({
  narrow,
  ...rules
}: Exclude<Definition["sandbox"], boolean | undefined>): SandboxRules {
  return { read: [], write: [], network: true, ...rules, ...(narrow === false && { narrow }) };
}

function buildHttp(name: string, definition: Definition, url: string): HttpServer {
  const headers = asText(definition.headers);
  const hasOwnAuthorization = Object.keys(headers).some((header) => header.toLowerCase() === "authorization");
  const transport = statedTransport(definition);
  return {
    ...buildOptions(name, definition, false),
    transport: transport ?? "http",
    ...(!transport && { detect: true }),
    url,
    headers,
    ...(definition.query && { query: asText(definition.query) }),
    ...(!hasOwnAuthorization && buildOAuth(definition.oauth)),
  };
}

export function localServer(name: string, description?: string): LocalServer {
  return { ...buildOptions(name, { description }, false), transport: "local" };
}

function buildOptions(name: string, definition: Definition, isProcess: boolean): ServerOptions {
  const { isolation = "auto", max_concurrency: concurrency } = definition;
  const opensFreshConnections = isolation === "auto" || isolation === "fresh";
  // A call that needs a new process costs far more than a call on an open connection.
  const takesProcesses = isProcess && opensFreshConnections;
  const defaultSessions = isProcess ? 64 : 1024;
  const { description, timeout, includeTools, excludeTools = [], disabledTools = [] } = definition;
  return {
    name,
    ...(description && { description }),
    disabled: definition.disabled === true || definition.enabled === false,
    ...(timeout && { timeoutSeconds: capSeconds(timeout) }),
    ...(definition.max_result_tokens && { maxResultTokens: definition.max_result_tokens }),
    isolation,
    spares: definition.spares ?? (opensFreshConnections ? 1 : 0),
    alwaysLoad: definition.always_load ?? [],
    prefix: definition.prefix ?? true,
    ...(definition.pin_definitions && { pinsDefinitions: true }),
    ...(includeTools && { includeTools }),
    excludeTools: [...new Set([...excludeTools, ...disabledTools])],
    sampling: definition.sampling ?? false,
    roots: definition.roots ?? false,
    maxConcurrency: concurrency ?? (takesProcesses ? 16 : 256),
    ...(isProcess && isolation === "auto" && concurrency === undefined && { maxConversationCalls: 256 }),
    maxQueue: definition.max_queue ?? 256,
    maxSessions: definition.max_sessions ?? (isolation === "auto" ? defaultSessions : 32),
    idleTimeoutSeconds: capSeconds(definition.idle_timeout ?? 600),
  };
}

function asText(values: Definition["env"] = {}): Record<string, string> {
  const present = Object.entries(values).filter(([, value]) => value !== null);
  return Object.fromEntries(present.map(([name, value]) => [name.trim(), String(value)]));
}
