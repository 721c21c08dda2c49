import { unlessAborted } from "@toolyard/base";
import type { HttpServer } from "@toolyard/config";
import type { AuthChallenge, Authoriser } from "./authoriser.ts";
import type { HttpReply } from "./http-client.ts";

/** A server may quote a token for a while after it has been replaced. */
const REMEMBERED_TOKENS = 8;

/** Sends a server's requests with its OAuth token. */
export class BearerAuth {
  /** The most recent tokens, which are masked in the server's messages. */
  tokens: string[] = [];
  readonly isTeamGrant: boolean;
  /** False if Toolyard gets its tokens as itself. */
  readonly canSignIn: boolean;
  readonly #server: HttpServer;
  readonly #authoriser: Authoriser;

  /** Undefined for a server that uses no OAuth. */
  static of(server: HttpServer, authoriser: Authoriser | undefined): BearerAuth | undefined {
    return (server.oauth ?? server.clientCredentials) && authoriser && new BearerAuth(server, authoriser);
  }

  constructor(server: HttpServer, authoriser: Authoriser) {
    this.isTeamGrant = server.oauth?.grant !== "user";
    this.canSignIn = server.oauth !== undefined;
    this.#server = server;
    this.#authoriser = authoriser;
  }

  /** A request that is refused for its token has not run, so it may be sent once more with a new one. */
  async send(send: (token?: string) => Promise<HttpReply>, signal: AbortSignal): Promise<HttpReply> {
    const server = this.#server;
    const grant = server.credentials?.grant ?? server.clientCredentials;
    let token = grant && (await unlessAborted(this.#authoriser.tokenFor(server), signal));
    for (let isRetry = false; ; isRetry = true) {
      if (token && !this.tokens.includes(token))
        this.tokens = [token, ...this.tokens].slice(0, REMEMBERED_TOKENS);
      const reply = await send(token);
      const challenge = challengeIn(reply);
      if (!challenge) return reply;
      const answering = this.#authoriser.handleChallenge(server, { ...challenge, token });
      token = await unlessAborted(answering, signal).catch((error) => {
        reply.body.resume();
        throw error;
      });
      if (token === undefined || isRetry) return reply;
      reply.body.resume();
    }
  }
}

export function challengeIn({ status, headers }: HttpReply): AuthChallenge | undefined {
  if (status !== 401 && status !== 403) return undefined;
  const header = [headers["www-authenticate"] ?? []].flat().join(", ");
  return status === 401 || header.includes("insufficient_scope") ? { status, header } : undefined;
}
