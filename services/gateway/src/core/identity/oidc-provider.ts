import { hash } from "node:crypto";
import { Failure, messageOf, objectOf, stringOf } from "@toolyard/base";
import { ConfigError, type OidcSettings, resolveVariable, type Variables } from "@toolyard/config";
import { isLoopback } from "@toolyard/http-server";
import { createRemoteJWKSet, errors, type JWTPayload, type JWTVerifyGetKey, jwtVerify } from "jose";
import { LRUCache } from "lru-cache";
import * as openid from "openid-client";
import type { RoleAndProfiles } from "./users.ts";

const JWT = /^[\w-]+\.[\w-]+\.[\w-]+$/;
const CLOCK_TOLERANCE_SECONDS = 5;
const VERIFIED_MS = 60_000;
const TIMEOUT_SECONDS = 10;

/** What the identity provider says about a person. */
export interface Claims extends RoleAndProfiles {
  id: string;
  name: string;
  scopes: string[];
  issuedAt: number;
  expiresAt: number;
}

/** The values that tie the provider's callback to the browser that started the sign-in. */
export interface SignInChecks {
  expectedState: string;
  expectedNonce: string;
  pkceCodeVerifier: string;
}

/** The team's OpenID provider. It is first contacted when someone needs it. */
export class OidcProvider {
  readonly settings: OidcSettings;
  readonly #audience: string;
  readonly #clientSecret: string | undefined;
  readonly #verified = new LRUCache<string, Claims>({ max: 10_000 });
  #discovery: Promise<{ client: openid.Configuration; keys: JWTVerifyGetKey }> | undefined;

  constructor(settings: OidcSettings, publicUrl: string | undefined, variables: Variables) {
    const { protocol, hostname } = new URL(settings.issuer);
    if (protocol !== "https:" && !isLoopback(hostname))
      throw new ConfigError("auth.oidc.issuer must start with https://");
    const audience = settings.audience ?? (publicUrl && `${publicUrl}/mcp`);
    if (!audience)
      throw new ConfigError(
        "auth.oidc needs --public-url, or an audience, to know which tokens are for this gateway.",
      );
    this.settings = settings;
    this.#audience = audience;
    this.#clientSecret = settings.client_secret_env && resolveVariable(settings.client_secret_env, variables);
  }

  get signsInBrowsers(): boolean {
    return this.settings.client_id !== undefined;
  }

  /** Resolves with nothing for a token that is not a JWT. */
  async verify(token: string): Promise<Claims | undefined> {
    if (!JWT.test(token)) return undefined;
    const key = hash("sha256", token, "base64");
    const known = this.#verified.get(key);
    if (known) return known;
    const { payload } = await jwtVerify(token, async (...asked) => (await this.#discover()).keys(...asked), {
      issuer: this.settings.issuer,
      audience: this.#audience,
      requiredClaims: ["exp", "sub"],
      clockTolerance: CLOCK_TOLERANCE_SECONDS,
    }).catch((error) => {
      const isOutage =
        !(error instanceof errors.JOSEError) || ["ERR_JOSE_GENERIC", "ERR_JWKS_TIMEOUT"].includes(error.code);
      throw isOutage
        ? unreachable(error)
        : new Failure("unauthenticated", `The token is not valid: ${error.message}.`);
    });
    const claims = this.#claimsIn(payload);
    const ttl = Math.min(VERIFIED_MS, Math.floor(claims.expiresAt - Date.now()));
    if (ttl > 0) this.#verified.set(key, claims, { ttl });
    return claims;
  }

  /** Starts a browser's sign-in. */
  async start(redirectUri: string): Promise<{ page: URL; checks: SignInChecks }> {
    const checks = {
      expectedState: openid.randomState(),
      expectedNonce: openid.randomNonce(),
      pkceCodeVerifier: openid.randomPKCECodeVerifier(),
    };
    const page = openid.buildAuthorizationUrl((await this.#discover()).client, {
      redirect_uri: redirectUri,
      scope: [...new Set(["openid", "profile", "email", ...this.settings.scopes])].join(" "),
      state: checks.expectedState,
      nonce: checks.expectedNonce,
      code_challenge: await openid.calculatePKCECodeChallenge(checks.pkceCodeVerifier),
      code_challenge_method: "S256",
    });
    return { page, checks };
  }

  async finish(callback: URL, checks: SignInChecks): Promise<Claims> {
    const { client } = await this.#discover();
    const tokens = await openid.authorizationCodeGrant(client, callback, checks).catch((error) => {
      const why = [error.error ?? messageOf(error), error.error_description].filter(Boolean).join(": ");
      throw new Failure("forbidden", `The identity provider did not sign you in: ${why}.`);
    });
    return this.#claimsIn({ ...tokens.claims() });
  }

  #claimsIn(payload: JWTPayload): Claims {
    const { issuer, groups_claim: claim, groups } = this.settings;
    // Some providers put a URL in a claim's name, and others nest it.
    const listed =
      payload[claim] ?? claim.split(".").reduce<unknown>((inner, key) => objectOf(inner)[key], payload);
    const theirs = groups.filter(({ group }) => [listed].flat().includes(group));
    return {
      id: `o${hash("sha256", JSON.stringify([issuer, payload.sub]), "hex").slice(0, 32)}`,
      name: stringOf(payload.preferred_username ?? payload.email ?? payload.sub),
      role: theirs.some(({ role }) => role === "admin") ? "admin" : "member",
      profiles: [...new Set(theirs.flatMap(({ profile }) => profile ?? []))],
      scopes: [payload.scope ?? payload.scp].flat().flatMap((scope) => stringOf(scope).split(" ")),
      issuedAt: (payload.iat ?? 0) * 1000,
      expiresAt: (payload.exp ?? 0) * 1000,
    };
  }

  #discover(): Promise<{ client: openid.Configuration; keys: JWTVerifyGetKey }> {
    const { issuer, client_id: clientId = "toolyard" } = this.settings;
    const authentication = this.#clientSecret ? openid.ClientSecretBasic(this.#clientSecret) : openid.None();
    const execute = issuer.startsWith("http:") ? [openid.allowInsecureRequests] : [];
    this.#discovery ??= openid
      .discovery(new URL(issuer), clientId, undefined, authentication, { execute, timeout: TIMEOUT_SECONDS })
      .then((client) => ({
        client,
        keys: createRemoteJWKSet(new URL(client.serverMetadata().jwks_uri ?? "")),
      }))
      .catch((error) => {
        // Anyone can send a token, so a failure is cached for a second to spare the provider.
        setTimeout(() => (this.#discovery = undefined), 1000).unref();
        throw unreachable(error);
      });
    return this.#discovery;
  }
}

function unreachable(error: unknown): Failure {
  if (error instanceof Failure) return error;
  return new Failure("unavailable", `The identity provider cannot be used: ${messageOf(error)}.`);
}
