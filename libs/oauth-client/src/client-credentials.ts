import { Failure } from "@toolyard/base";
import { type HttpServer, resolveUrl, type Variables } from "@toolyard/config";
import { LRUCache } from "lru-cache";
import type { Tokens } from "./grants.ts";
import { requestTokens } from "./issuer-requests.ts";
import { type Issuer, issuerAt } from "./metadata.ts";
import { digestOf, ProtectedResource } from "./protected-resource.ts";
import { SsrfGuard } from "./ssrf-guard.ts";

/** A server that refuses every token, or an issuer that refuses the client, is answered from memory for this long. */
const MIN_INTERVAL_MS = 5000;

type Options = NonNullable<HttpServer["clientCredentials"]>;

interface Attempt {
  startedAt: number;
  outcome: Promise<Tokens>;
  /** Whether it replaced a token that the server had refused. */
  wasForced: boolean;
}

/** Tokens that Toolyard gets as itself. Another can be had at any time, so each process keeps its own, in memory. */
export class ClientCredentials {
  readonly #variables: Variables;
  readonly #attempts = new LRUCache<string, Attempt>({ max: 1000 });

  constructor(variables: Variables) {
    this.#variables = variables;
  }

  /** Concurrent callers share one request. A token that the server has `refused` is replaced. */
  async tokenFor(server: HttpServer, options: Options, refused?: string): Promise<string> {
    const key = digestOf(server.name, server.url, options);
    const last = this.#attempts.get(key);
    if (last) {
      const tokens = await last.outcome.catch(() => undefined);
      const isRecent = Date.now() < last.startedAt + MIN_INTERVAL_MS;
      const isDue = tokens?.renewAt !== undefined && Date.now() >= tokens.renewAt;
      const isKept = tokens
        ? !isDue && (tokens.access !== refused || (isRecent && last.wasForced))
        : isRecent;
      if (isKept) return (await last.outcome).access;
    }
    let next = this.#attempts.get(key);
    if (!next || next === last) {
      next = {
        startedAt: Date.now(),
        outcome: this.#request(server, options),
        wasForced: refused !== undefined,
      };
      this.#attempts.set(key, next);
    }
    return (await next.outcome).access;
  }

  async #request(server: HttpServer, options: Options): Promise<Tokens> {
    const { tokenUrl, clientId, clientAuth, scopes, authorizationParams } = options;
    // The entry itself names the issuer, so the address rules start from there.
    const own = { ...server, url: tokenUrl ?? options.issuer ?? "", openapi: undefined, oauth: options };
    const endpoint = new ProtectedResource(own, this.#variables);
    const guard = await SsrfGuard.of(endpoint.url);
    const issuer = tokenUrl ? issuerWith(tokenUrl) : await issuerAt(own.url, guard);
    if (!issuer)
      throw new Failure("unavailable", `The issuer ${own.url} has no metadata. Give its "token_url".`);
    const client = {
      client_id: clientId,
      token_endpoint_auth_method: clientAuth && `client_secret_${clientAuth}`,
    };
    const scope = [scopes === "all" ? issuer.scopes_supported : scopes].flat().join(" ");
    const context = { issuer, client, isPublic: guard.isPublic, resource: this.#resourceOf(server, options) };
    const form = { ...authorizationParams, ...(scope && { scope }) };
    return (await requestTokens(endpoint, context, "client_credentials", form)).tokens;
  }

  /** MCP asks for the parameter. A REST API's issuer often refuses it. */
  #resourceOf(server: HttpServer, { resource }: Options): string | undefined {
    if (resource !== undefined || server.openapi) return resource || undefined;
    const { origin, pathname } = resolveUrl(server, this.#variables);
    return origin + pathname.replace(/\/$/, "");
  }
}

function issuerWith(tokenUrl: string): Issuer {
  const issuer = new URL(tokenUrl).origin;
  return { issuer, token_endpoint: tokenUrl, authorization_endpoint: issuer, response_types_supported: [] };
}
