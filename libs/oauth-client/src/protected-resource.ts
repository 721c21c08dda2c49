import { hash } from "node:crypto";
import {
  type HttpServer,
  type OAuthOptions,
  resolveUrl,
  resolveVariable,
  type ServerConfig,
  type Variables,
} from "@toolyard/config";

export type OAuthServer = HttpServer & { oauth: OAuthOptions };

export function usesOAuth(server: ServerConfig | undefined): server is OAuthServer {
  return server !== undefined && "oauth" in server && server.oauth !== undefined;
}

/** A server that can be signed in to, with its variables filled in. */
export class ProtectedResource {
  readonly name: string;
  readonly options: OAuthOptions;
  /** The server's URL without its query, which may hold a key. */
  readonly url: URL;
  /** A digest of the whole URL, so that a grant is never sent to another URL under the same server name. */
  readonly address: string;
  readonly #variables: Variables;

  constructor(server: OAuthServer, variables: Variables) {
    const url = resolveUrl(server, variables);
    this.name = server.name;
    this.options = server.oauth;
    this.url = new URL(url.origin + url.pathname);
    this.address = digestOf(url.href);
    this.#variables = variables;
  }

  get clientSecret(): string | undefined {
    const { clientSecretEnv } = this.options;
    return clientSecretEnv && resolveVariable(clientSecretEnv, this.#variables);
  }
}

export function digestOf(...parts: unknown[]): string {
  return hash("sha256", JSON.stringify(parts), "base64url");
}
