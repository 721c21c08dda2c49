import { objectOf, parseJson, unmarkJson } from "@toolyard/base";
import type { Api, Problem } from "@toolyard/gateway";
import { type ClientResponse, hc } from "hono/client";
import { type FileFlags, flagOrEnv } from "../options/paths.ts";
import { UsageError } from "../output/exit.ts";
import { readLogin } from "./login.ts";

export interface ClientFlags extends FileFlags {
  url?: string;
  token?: string;
  json?: boolean;
}

export type ApiClient = ReturnType<typeof hc<Api>>;

/** The gateway refused a request, or failed while serving it. */
export class ApiError extends Error {
  readonly code: string;

  constructor({ code, detail }: Pick<Problem, "code" | "detail">) {
    super(detail);
    this.code = code;
  }
}

/** The transport to a gateway, which is either a running one or one inside this process. */
export interface Connection {
  base: string;
  headers: Record<string, string>;
  send(url: string, init: RequestInit): Promise<Response>;
}

/** The URL of the running gateway that the command should use, if any. Naming a local file sets a sign-in aside. */
export function gatewayUrlOf({ url, mcpConfig, config, dataDir }: ClientFlags): string | undefined {
  if (mcpConfig === undefined)
    return flagOrEnv(url, "TOOLYARD_URL") ?? ((config ?? dataDir) ? undefined : readLogin()?.url);
  if (url === undefined) return undefined;
  throw new UsageError("Give either --url or --mcp-config: a running gateway has its own servers file.");
}

/** Runs a command against the gateway at `--url` or, without one, against the same app in this process. */
export async function withApi<T>(
  flags: ClientFlags,
  command: (api: ApiClient, isLocal: boolean) => Promise<T>,
): Promise<T> {
  const url = gatewayUrlOf(flags);
  if (url === undefined) {
    const { withLocalGateway } = await import("./local-gateway.ts");
    return withLocalGateway(flags, (connection) => command(clientOf(connection), true));
  }
  const { remoteGateway } = await import("./remote-gateway.ts");
  return command(clientOf(remoteGateway(url, flags)), false);
}

/** Parses the body of a successful response, without rounding its numbers. */
export async function bodyOf<Reply extends ClientResponse<unknown>>(
  reply: Promise<Reply>,
): Promise<Exclude<Reply extends ClientResponse<infer Body, infer _Status, "json"> ? Body : never, Problem>> {
  // The cast holds because the gateway answers with the route's schema, from which the type is inferred.
  return parseJson(await (await reply).text()) as never;
}

/** Encodes a path parameter, which Hono's client would otherwise put into the URL as it is. */
export function nameParam(name: string): { param: { name: string } } {
  // A URL cannot have an empty segment, "." or ".." in its path.
  if (/^\.{0,2}$/.test(name)) throw new UsageError(`"${name}" cannot be a name.`);
  return { param: { name: encodeURIComponent(name) } };
}

/** For `catch`, where something that does not exist yet is no error. */
export function unlessNotFound(error: unknown): undefined {
  if (!(error instanceof ApiError && error.code === "not_found")) throw error;
}

/** Makes a change only if nobody else has made one since it was read, or has added it if there was none. */
export function atVersion(version: string | undefined): { headers: Record<string, string> } {
  return { headers: version ? { "if-match": `"${version}"` } : { "if-none-match": "*" } };
}

export function idParam(id: string): { param: { id: string } } {
  return { param: { id: nameParam(id).param.name } };
}

function clientOf({ base, headers, send }: Connection): ApiClient {
  return hc<Api>(`${base}/api/v1`, {
    headers,
    fetch: async (to: string | URL | Request, init: RequestInit = {}) => {
      // Hono's client has written the body with `JSON.stringify`.
      const body = typeof init.body === "string" ? unmarkJson(init.body) : init.body;
      const response = await send(String(to), { ...init, body });
      if (response.ok) return response;
      const { code, detail } = objectOf(await response.json().catch(() => undefined));
      throw new ApiError({
        code: String(code),
        detail: String(detail ?? `The gateway answered HTTP ${response.status}.`),
      });
    },
  });
}
