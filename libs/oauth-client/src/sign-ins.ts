import { hash, randomBytes } from "node:crypto";
import { Failure, messageOf } from "@toolyard/base";
import type { Store, Vault } from "@toolyard/store";
import { issuerParams } from "./authorization-params.ts";
import { lastChallenge } from "./challenges.ts";
import { type ClientChoice, chooseClient } from "./clients.ts";
import { type Grant, Grants } from "./grants.ts";
import { IssuerError, requestTokens, revoke } from "./issuer-requests.ts";
import { discover, type Issuer } from "./metadata.ts";
import { digestOf, type ProtectedResource } from "./protected-resource.ts";
import { scopesFor } from "./scopes.ts";
import { SsrfGuard } from "./ssrf-guard.ts";

const SIGN_IN_TTL_MS = 10 * 60_000;
const MAX_SIGN_INS = 100;

/** The query parameters of an issuer's redirect to Toolyard. */
export type Callback = Partial<Record<"state" | "code" | "iss" | "error" | "error_description", string>>;

export interface SignOut {
  hadGrant: boolean;
  revoked: boolean;
  /** Says that the issuer did not revoke the grant, and why. */
  warning?: string;
}

interface PendingSignIn<Starter>
  extends ClientChoice,
    Pick<Grant, "server" | "address" | "issuer" | "isPublic" | "resource" | "scopes"> {
  holder: string;
  starter: Starter;
  redirectUri: string;
  verifier: string;
}

/** The authorisation code flow. It can start in one process and finish in another. */
export class SignIns<Starter> {
  readonly #store: Store;
  readonly #vault: Vault;
  readonly #grants: Grants;

  constructor(store: Store, vault: Vault, grants: Grants) {
    this.#store = store;
    this.#vault = vault;
    this.#grants = grants;
  }

  /** Resolves with the URL of the issuer's sign-in page. `starter` is passed to `admit` when it finishes. */
  async start(
    protectedResource: ProtectedResource,
    holder: string,
    redirectUri: string,
    starter: Starter,
  ): Promise<string> {
    if ((await this.#store.increment(`sign-ins-started:${holder}`, SIGN_IN_TTL_MS)) > MAX_SIGN_INS) {
      throw new Failure("overloaded", `The limit of ${MAX_SIGN_INS} sign-ins in 10 minutes is reached.`);
    }
    const guard = await SsrfGuard.of(protectedResource.url);
    const challenge = await lastChallenge(this.#store, protectedResource);
    const metadata = await discover(protectedResource, guard, challenge.resourceMetadata);
    const { issuer, isConfiguredIssuer, resource } = metadata;
    if (issuer.code_challenge_methods_supported?.includes("S256") === false) {
      throw new Failure("forbidden", `The issuer ${issuer.issuer} does not support PKCE with S256.`);
    }
    const earlier = Grants.among(await this.#grants.of(holder), protectedResource);
    const scopes = scopesFor(protectedResource.options.scopes, challenge.scopes, metadata, earlier);
    const clientQuery = { server: protectedResource, issuer, isConfiguredIssuer, redirectUri, scopes };
    const chosen = await chooseClient(this.#store, this.#vault, guard, clientQuery);

    const [state, verifier] = [randomText(), randomText()];
    const { name: server, address } = protectedResource;
    const grant = { server, address, issuer, isPublic: guard.isPublic, resource, scopes };
    const pending: PendingSignIn<Starter> = { ...chosen, ...grant, holder, starter, redirectUri, verifier };
    await this.#vault.write(keyOf(state), pending, SIGN_IN_TTL_MS);
    const page = new URL(issuer.authorization_endpoint);
    const query = {
      ...issuerParams(issuer, scopes),
      ...protectedResource.options.authorizationParams,
      response_type: "code",
      client_id: chosen.client.client_id,
      redirect_uri: redirectUri,
      state,
      code_challenge: hash("sha256", verifier, "base64url"),
      code_challenge_method: "S256",
      scope: scopes.join(" "),
      resource,
    };
    for (const [name, value] of Object.entries(query)) if (value) page.searchParams.set(name, value);
    return page.href;
  }

  /** `admit` returns the server as it is configured now, or throws if the sign-in may not go on. */
  async finish<Admission extends { protectedResource: ProtectedResource }>(
    callback: Callback,
    admit: (starter: Starter, server: string) => Promise<Admission>,
  ): Promise<Admission & { grant: Grant }> {
    const pending = await this.#vault.take<PendingSignIn<Starter>>(keyOf(callback.state ?? ""));
    if (!pending) throw new Failure("invalid", "This sign-in has expired, or has been used. Start it again.");
    const { server, address, issuer, isPublic, client, resource, keepAt } = pending;
    const admission = await admit(pending.starter, server);
    const { protectedResource } = admission;
    if (protectedResource.address !== address)
      throw new Failure("conflict", `Server "${server}" has changed. Start again.`);
    checkCallbackIssuer(callback.iss, issuer);
    if (!callback.code) throw callbackError(callback, issuer);

    const form = { code: callback.code, code_verifier: pending.verifier, redirect_uri: pending.redirectUri };
    const granted = await requestTokens(protectedResource, pending, "authorization_code", form);
    const { tokens, scopes = pending.scopes } = granted;
    const grant = { id: randomText(), server, address, issuer, isPublic, client, resource, scopes, tokens };
    await this.#grants.add(pending.holder, grant);
    if (keepAt) await this.#vault.write(keepAt, client);
    return { ...admission, grant };
  }

  /** Removes the holder's grant. With a `protectedResource`, its issuer is asked to revoke it too. */
  async signOut(
    server: string,
    holder: string,
    protectedResource: ProtectedResource | undefined,
  ): Promise<SignOut> {
    const stored = (await this.#grants.of(holder)).find((grant) => grant.server === server);
    const removed =
      stored &&
      (await this.#grants.locked(holder, stored.id, async (grant) => {
        if (grant) await this.#grants.remove(holder, grant);
        return grant;
      }));
    if (!removed || !protectedResource) return { hadGrant: removed !== undefined, revoked: false };
    try {
      const revoked = await revoke(protectedResource, removed);
      return {
        hadGrant: true,
        revoked,
        warning: revoked ? undefined : notRevoked("Its issuer offers no revocation."),
      };
    } catch (error) {
      return { hadGrant: true, revoked: false, warning: notRevoked(messageOf(error)) };
    }
  }
}

function notRevoked(reason: string): string {
  return `The grant was removed here, but not revoked, so its token is still live at the issuer. ${reason}`;
}

/** RFC 9207. Nothing else in a callback may be trusted or shown until this check has passed. */
function checkCallbackIssuer(iss: string | undefined, issuer: Issuer): void {
  if (iss === undefined ? !issuer.authorization_response_iss_parameter_supported : iss === issuer.issuer)
    return;
  throw new Failure(
    "forbidden",
    `The callback does not name ${issuer.issuer} as its issuer, so it was refused.`,
  );
}

function callbackError(callback: Callback, issuer: Issuer): Failure {
  const { message, code } = new IssuerError(issuer, { error: "with no code", ...callback });
  const advice =
    code === "invalid_target"
      ? ' Replace or leave out the parameter with "oauth": { "resource": false }.'
      : "";
  return new Failure("forbidden", message + advice);
}

function keyOf(state: string): string {
  return `sign-in:${digestOf(state)}`;
}

function randomText(): string {
  return randomBytes(32).toString("base64url");
}
