import { setTimeout as sleep } from "node:timers/promises";
import { Failure, messageOf, retryAfterOf, settlesWithin, upToEntries } from "@toolyard/base";
import type { HttpServer, Variables } from "@toolyard/config";
import { type Store, withStoreFailure } from "@toolyard/store";
import type { Counter, Metrics } from "@toolyard/telemetry";
import type { AuthChallenge, Authoriser } from "@toolyard/upstream";
import { LRUCache } from "lru-cache";
import { parseChallenge, saveChallenge } from "./challenges.ts";
import { ClientCredentials } from "./client-credentials.ts";
import { isRegisteredClient, markClientLost } from "./clients.ts";
import type { Grant, Grants, Tokens } from "./grants.ts";
import { requestTokens } from "./issuer-requests.ts";
import { ProtectedResource, usesOAuth } from "./protected-resource.ts";
import { RefreshBackoff } from "./refresh-backoff.ts";
import { blamesClient, type RefreshFault, refreshFaultOf } from "./refresh-errors.ts";
import { REQUEST_TIMEOUT_MS } from "./ssrf-guard.ts";

/** A server that refuses every token gets no more than one refresh in this time. */
const FORCED_REFRESH_INTERVAL_MS = 10_000;
/** While the old token lasts, a refresh that failed is tried again after this long. */
const RETRY_MS = 5000;
const SAVE_TIMEOUT_MS = 60 * 60_000;
const MAX_MISSING_SCOPES = 100;
const LOST_CLIENT = "its issuer no longer knows the client that Toolyard registered";

/** Supplies valid access tokens. However many processes need a new one at once, the issuer is asked once. */
export class Refresher implements Authoriser {
  readonly #store: Store;
  readonly #grants: Grants;
  readonly #variables: Variables;
  readonly #refreshes: Counter<"outcome">;
  /** The latest tokens, by grant id. */
  readonly #tokens = new LRUCache<string, Tokens>(upToEntries(10_000));
  readonly #renewals = new Map<string, Promise<Tokens>>();
  readonly #backoff = new RefreshBackoff();
  readonly #clientCredentials: ClientCredentials;

  constructor(store: Store, grants: Grants, variables: Variables, metrics: Metrics) {
    this.#store = store;
    this.#grants = grants;
    this.#variables = variables;
    this.#clientCredentials = new ClientCredentials(variables);
    this.#refreshes = metrics.counter("oauth_refreshes_total", "Requests to issuers for a new token.", [
      "outcome",
    ]);
    for (const outcome of ["ok", "ended", "failed"]) this.#refreshes.inc({ outcome }, 0);
  }

  async tokenFor(server: HttpServer): Promise<string> {
    if (server.clientCredentials) return this.#clientCredentials.tokenFor(server, server.clientCredentials);
    const cached = this.#tokens.get(server.credentials?.grant?.id ?? "");
    return (cached && isBefore(cached.renewAt) ? cached : await this.#renew(server)).access;
  }

  async handleChallenge(
    server: HttpServer,
    { status, header, token }: AuthChallenge,
  ): Promise<string | undefined> {
    if (server.clientCredentials) {
      const next =
        status === 401 && (await this.#clientCredentials.tokenFor(server, server.clientCredentials, token));
      return next && next !== token ? next : undefined;
    }
    const challenge = parseChallenge(header);
    const grant = server.credentials?.grant;
    try {
      if (!grant) await saveChallenge(this.#store, this.#resourceOf(server), challenge);
      else if (status === 403) await this.#addMissingScopes(grant, challenge.scopes);
    } catch (error) {
      throw withStoreFailure(error);
    }
    if (!grant || status === 403) return undefined;
    const { access } = await this.#renew(server, token);
    return access === token ? undefined : access;
  }

  /** Waits for refreshes under way. A refresh token may work only once, so its successor must be stored. */
  async settled(): Promise<void> {
    await settlesWithin(Promise.allSettled(this.#renewals.values()), REQUEST_TIMEOUT_MS);
  }

  #renew(server: HttpServer, refused?: string): Promise<Tokens> {
    const { holder = "", id = "" } = server.credentials?.grant ?? {};
    const key = `${id} ${refused ?? ""}`;
    const isValid = ({ tokens }: Grant): boolean => isBefore(tokens.renewAt) && tokens.access !== refused;
    const renew = async (): Promise<Tokens> => {
      const stored = await this.#grants.find(holder, id);
      if (stored && isValid(stored)) return stored.tokens;
      return this.#grants.locked(holder, id, async (grant) => {
        if (!grant) throw signInNeeded(server, "its grant is gone");
        if (isValid(grant)) return grant.tokens;
        return this.#refresh(server, holder, grant, grant.tokens.access === refused);
      });
    };
    const renewal =
      this.#renewals.get(key) ??
      renew()
        .then((tokens) => {
          this.#tokens.set(id, tokens);
          return tokens;
        })
        .catch((error) => Promise.reject(withStoreFailure(error)))
        .finally(() => this.#renewals.delete(key));
    this.#renewals.set(key, renewal);
    return renewal;
  }

  async #refresh(server: HttpServer, holder: string, grant: Grant, wasRefused: boolean): Promise<Tokens> {
    const { tokens } = grant;
    const isUsable = (): boolean => !wasRefused && isBefore(tokens.expiresAt);
    const wasJustReplaced = isBefore((grant.replacedAt ?? 0) + FORCED_REFRESH_INTERVAL_MS);
    if (wasRefused && wasJustReplaced && isBefore(tokens.renewAt)) return tokens;
    if (!tokens.refresh) {
      if (isUsable()) return tokens;
      throw signInNeeded(server, "its token is no longer good, and cannot be refreshed");
    }
    const withOldToken = (failure: Failure): Tokens => {
      if (!isUsable()) throw failure;
      return { ...tokens, renewAt: Math.min(Date.now() + RETRY_MS, tokens.expiresAt ?? 0) };
    };
    const recent = this.#backoff.failureOf(grant.id);
    if (recent) return withOldToken(recent);
    const resource = this.#resourceOf(server);
    let fresh: Tokens;
    try {
      fresh = (await requestTokens(resource, grant, "refresh_token", { refresh_token: tokens.refresh }))
        .tokens;
    } catch (error) {
      const isRegistered = isRegisteredClient(grant.client, resource);
      if (isRegistered && blamesClient(error)) await markClientLost(this.#store, grant.issuer, grant.client);
      const fault = refreshFaultOf(error);
      // A configured client's secret may only be mistyped, which must not cost everyone their grant.
      const isEnded = fault === "ended" || (fault === "unknown client" && isRegistered);
      this.#refreshes.inc({ outcome: isEnded ? "ended" : "failed" });
      if (isEnded) {
        await this.#grants.remove(holder, grant);
        throw signInNeeded(server, fault === "ended" ? "its issuer has ended the grant" : LOST_CLIENT);
      }
      const failure = keptGrantFailure(server, fault, error);
      this.#backoff.recordFailure(grant.id, failure);
      return withOldToken(failure);
    }
    this.#refreshes.inc({ outcome: "ok" });
    this.#backoff.recordSuccess(grant.id);
    await this.#save(holder, grant, { tokens: fresh, replacedAt: wasRefused ? Date.now() : undefined });
    return fresh;
  }

  /** The old refresh token may be spent, so an outage of the store must not lose the new one. */
  async #save(holder: string, grant: Grant, changes: Partial<Grant>): Promise<void> {
    for (const giveUpAt = Date.now() + SAVE_TIMEOUT_MS; ; await sleep(200, undefined, { ref: false })) {
      try {
        return await this.#grants.amend(holder, grant, changes);
      } catch (error) {
        if (Date.now() > giveUpAt) throw error;
      }
    }
  }

  async #addMissingScopes({ holder, id }: { holder: string; id: string }, scopes: string[]): Promise<void> {
    const grant = await this.#grants.find(holder, id);
    const lacks = [...new Set([...scopes, ...(grant?.lacks ?? [])])].slice(0, MAX_MISSING_SCOPES);
    if (grant) await this.#grants.amend(holder, grant, { lacks });
  }

  #resourceOf(server: HttpServer): ProtectedResource {
    if (usesOAuth(server)) return new ProtectedResource(server, this.#variables);
    throw new Failure("invalid", `Sign-in is switched off for server "${server.name}".`);
  }
}

function isBefore(time: number | undefined): boolean {
  return time === undefined || Date.now() < time;
}

function signInNeeded({ name }: HttpServer, reason: string): Failure {
  return new Failure("sign_in_needed", `Server "${name}" needs a new sign-in: ${reason}.`);
}

function keptGrantFailure(server: HttpServer, fault: RefreshFault, error: unknown): Failure {
  if (fault === "passing") {
    const message = `The sign-in to server "${server.name}" could not be refreshed, and is kept. ${messageOf(error)}`;
    return new Failure("unavailable", message, retryAfterOf(error));
  }
  const advice = fault === "unknown client" ? " If that fails too, check its client_id and secret" : "";
  return signInNeeded(server, `its refresh was refused. ${messageOf(error)}${advice}`.replace(/\.$/, ""));
}
