import type { HttpServer } from "@toolyard/config";

/** A server's refusal of a request for want of a token, or of a better one. */
export interface AuthChallenge {
  status: 401 | 403;
  /** Its `WWW-Authenticate` header. */
  header: string;
  /** The token that was refused. */
  token?: string;
}

/** Gives the access tokens for the servers that use OAuth. */
export interface Authoriser {
  /** For a server that has a grant. */
  tokenFor(server: HttpServer): Promise<string>;
  /** Resolves with a token that is worth one more try, if there is one. */
  answer(server: HttpServer, challenge: AuthChallenge): Promise<string | undefined>;
}
