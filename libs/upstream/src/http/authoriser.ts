import type { HttpServer } from "@toolyard/config";

/** A server's refusal of a request that had no token, or an insufficient one. */
export interface AuthChallenge {
  status: 401 | 403;
  /** The `WWW-Authenticate` header. */
  header: string;
  /** The token that was refused. */
  token?: string;
}

/** Gives the access tokens for the servers that use OAuth. */
export interface Authoriser {
  /** The current access token of a server that has a grant, or client credentials. */
  tokenFor(server: HttpServer): Promise<string>;
  /** Handles a refusal. Resolves with a new token if the request is worth one retry. */
  handleChallenge(server: HttpServer, challenge: AuthChallenge): Promise<string | undefined>;
}
