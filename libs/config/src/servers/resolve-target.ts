import { resolve } from "node:path";
import { unescape as percentDecode } from "node:querystring";
import { pathToFileURL } from "node:url";
import { mapValues } from "@toolyard/base";
import { parse as parseEnv } from "dotenv";
import { childEnv, inheritedProxies, withoutProxies } from "../environment/child-env.ts";
import { expandHome } from "../environment/default-paths.ts";
import type { Env } from "../environment/env.ts";
import { Expansion, isToolyardSecret, type Variables } from "../environment/variables.ts";
import { ConfigError } from "../errors/config-error.ts";
import { quotePath } from "../errors/problem.ts";
import { readNamedFile } from "../files/read-text.ts";
import type {
  HttpServer,
  HttpTarget,
  ServerConfig,
  StdioServer,
  StdioTarget,
  Target,
} from "../schema/server-config.ts";
import { findCredentials } from "../secrets/credentials.ts";
import { httpSecrets, stdioSecrets } from "../secrets/target-secrets.ts";
import { headerFault, isWebAddress, urlFault } from "./http-rules.ts";

/** Fills in a server's variables. Call it in the process that connects, and keep the result there. */
export function resolveTarget(server: ServerConfig, variables: Variables): Target {
  if (server.transport === "local") throw new Error(`"${server.name}" has no process or URL.`);
  return server.transport === "stdio" ? resolveStdio(server, variables) : resolveHttp(server, variables);
}

/** An HTTP server's URL alone, with no user or password in it. */
export function resolveUrl(server: HttpServer, variables: Variables): URL {
  return resolveHttp({ ...server, headers: {}, query: {} }, variables).url;
}

/** The value of a variable that an entry names, under the rules of `${NAME}`. */
export function resolveVariable(name: string, variables: Variables): string {
  const expansion = new Expansion(variables);
  const value = expansion.expand(`\${${name}}`, "braced");
  expansion.finish();
  return value;
}

function resolveStdio(server: StdioServer, variables: Variables): StdioTarget {
  const expansion = new Expansion(variables, server.credentials?.secrets);
  // The ~ goes first, since a variable's value is never expanded.
  const pathOf = (text = ""): string =>
    expansion.expand(text.replace(/^~(?=$|[/\\])/, "${userHome}"), "braced-or-bare");
  const command = pathOf(server.command);
  const args = server.args.map((arg) => expansion.expand(arg, "braced-or-bare"));
  const env = mapValues(server.env, (text) => expansion.expand(text, "braced-or-bare"));
  const cwd = resolve(variables.cwd, pathOf(server.cwd));
  const envFile = pathOf(server.envFile);
  const folderOf = (text: string): string =>
    resolve(variables.cwd, expandHome(expansion.expand(text, "braced-or-bare"), variables.env));
  const sandbox = server.sandbox && {
    ...server.sandbox,
    read: server.sandbox.read.map(folderOf),
    write: server.sandbox.write.map(folderOf),
  };
  expansion.finish();
  if (command.trim() === "") throw new ConfigError('"command" is empty once its variables are filled in');

  const own = { ...(envFile && readEnvFile(resolve(variables.cwd, envFile))), ...env };
  // Node refuses these too, but its message quotes the value.
  if ([command, cwd, ...args, ...Object.entries(own).flat()].some((text) => text?.includes("\0"))) {
    throw new ConfigError("its command line or environment has a NUL character; remove it");
  }
  // A server with no network has no use for the proxy, and so is not told its password.
  const parentEnv = sandbox && !sandbox.network ? withoutProxies(variables.env) : variables.env;
  const credentials = findCredentials(
    { named: [...Object.entries(own), ...expansion.shared, ...inheritedProxies(parentEnv, own)], args },
    expansion.personal,
  );
  return {
    transport: "stdio",
    command,
    args,
    env: childEnv(parentEnv, own, command),
    cwd,
    sandbox,
    envFile: envFile ? resolve(variables.cwd, envFile) : undefined,
    secrets: [...new Set([...stdioSecrets(args, own, expansion.used), ...credentials])],
    credentials,
    hasCredentialInArgs: credentials.some((credential) => args.some((arg) => arg.includes(credential))),
  };
}

/** A project's one `.env` file often configures Toolyard as well, so Toolyard's secrets are left out. */
function readEnvFile(file: string): Env {
  // Node 20's own parser takes a line of spaces, or an indented comment, for part of a name.
  const variables = Object.entries(parseEnv(readNamedFile(file, '"envFile"')));
  return Object.fromEntries(variables.filter(([name]) => !isToolyardSecret(name)));
}

function resolveHttp(server: HttpServer, variables: Variables): HttpTarget {
  const expansion = new Expansion(variables, server.credentials?.secrets);
  const fill = (text: string): string => expansion.expand(text, "braced");
  const address = fill(server.url).trim();
  const source = server.openapi && fill(server.openapi.source).trim();
  const expanded = mapValues(server.headers, fill);
  // As with a header, `${KEY:-}` makes a parameter optional.
  const query = Object.entries(mapValues(server.query ?? {}, (text) => fill(text).trim())).filter(
    ([, value]) => value,
  );
  expansion.finish();

  const sourceUrl = source === undefined ? undefined : sourceUrlOf(source, variables);
  const url = sourceUrl && !server.openapi?.hasOwnUrl ? new URL(sourceUrl) : checkedUrl(address, "url");
  const headers = sendableHeaders(expanded);
  moveCredentials(url, headers);
  if (!sourceUrl) for (const [name, value] of query) url.searchParams.set(name, value);
  const own = server.openapi?.hasOwnUrl ? [...url.searchParams] : [];
  const openapi = sourceUrl && { source: sourceUrl, query: Object.fromEntries([...own, ...query]) };

  const { transport, detect } = server;
  const addresses = [address, source ?? "", `http://query/?${new URLSearchParams(query)}`];
  const credentials = findCredentials(
    {
      named: [
        ...addresses.map((text) => ["url", text] as const),
        ...Object.entries(headers),
        ...query,
        ...expansion.shared,
      ],
    },
    expansion.personal,
  );
  const secrets = [
    ...new Set([...addresses.flatMap((text) => httpSecrets(text, headers, expansion.used)), ...credentials]),
  ];
  return {
    transport,
    ...(detect && { detect }),
    url,
    headers,
    ...(openapi && { openapi }),
    secrets,
    credentials,
  };
}

function checkedUrl(address: string, key: string): URL {
  const fault = urlFault(address);
  if (fault) throw new ConfigError(`"${key}", with its variables filled in, ${fault}`);
  return new URL(address);
}

function sourceUrlOf(source: string, { cwd, env }: Variables): URL {
  return isWebAddress(source)
    ? checkedUrl(source, "openapi")
    : pathToFileURL(resolve(cwd, expandHome(source, env)));
}

/** Leaves out an empty header, so that `${KEY:-}` makes one optional. */
function sendableHeaders(headers: Record<string, string>): Record<string, string> {
  const trimmed = Object.entries(headers).map(([name, value]) => [name, value.trim()] as const);
  for (const [name, value] of trimmed) {
    const fault = headerFault(name, value);
    if (fault) throw new ConfigError(`${quotePath(["headers", name])} ${fault}`);
  }
  return Object.fromEntries(trimmed.filter(([, value]) => value !== ""));
}

/** `fetch` refuses a URL with credentials in it. */
function moveCredentials(url: URL, headers: Record<string, string>): void {
  if (!url.username && !url.password) return;
  const credentials = `${percentDecode(url.username)}:${percentDecode(url.password)}`;
  url.username = "";
  url.password = "";
  if (Object.keys(headers).some((name) => name.toLowerCase() === "authorization")) return;
  headers.Authorization = `Basic ${Buffer.from(credentials).toString("base64")}`;
}
