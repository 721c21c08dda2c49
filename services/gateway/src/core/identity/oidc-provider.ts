import { hash } from "node:crypto";
import { Failure, objectOf, upToEntries } from "@toolyard/base";
import { ConfigError, type OidcSettings, resolveVariable, type Variables } from "@toolyard/config";
import { httpFetch, networkReasonOf } from "@toolyard/http-client";
import { isLoopback } from "@toolyard/http-server";
import {
  createRemoteJWKSet,
  customFetch,
  decodeJwt,
  errors,
  type JWTPayload,
  type JWTVerifyGetKey,
  jwtVerify,
} from "jose";
import { LRUCache } from "lru-cache";
import * as openid from "openid-client";
import { type Claims, GOOGLE, lackingIn, readClaims } from "./provider-claims.ts";

const CLOCK_TOLERANCE_SECONDS = 5;
const VERIFIED_MS = 60_000;
const TIMEOUT_SECONDS = 10;

/** These errors are about the gateway's client or the provider itself, and say nothing about the person. */
const NOT_ABOUT_THE_PERSON = [
  "invalid_client",
  "unauthorized_client",
  "unsupported_grant_type",
  "temporarily_unavailable",
];

type Tokens = openid.TokenEndpointResponse & openid.TokenEndpointResponseHelpers;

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
  readonly #verified = new LRUCache<string, Claims>(upToEntries(10_000));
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
    if (settings.issuer === GOOGLE && settings.groups.length === 0)
      throw new ConfigError(
        "Google signs in anyone in the world. Say who is let in with auth.oidc.groups, such as [{ domain: example.com }].",
      );
    this.settings = settings;
    this.#audience = audience;
    this.#clientSecret = settings.client_secret_env && resolveVariable(settings.client_secret_env, variables);
  }

  get signsInBrowsers(): boolean {
    return this.settings.client_id !== undefined;
  }

  async verify(token: string): Promise<Claims> {
    const key = hash("sha256", token, "base64");
    const known = this.#verified.get(key);
    if (known) return known;
    this.#requireOurs(token);
    const { payload } = await jwtVerify(token, async (...asked) => (await this.#discover()).keys(...asked), {
      issuer: this.settings.issuer,
      audience: this.#audience,
      requiredClaims: ["exp", "iat", "sub"],
      clockTolerance: CLOCK_TOLERANCE_SECONDS,
    }).catch((error) => {
      const isOutage =
        !(error instanceof errors.JOSEError) || ["ERR_JOSE_GENERIC", "ERR_JWKS_TIMEOUT"].includes(error.code);
      throw isOutage
        ? unreachable(error)
        : new Failure("unauthenticated", `The token is not valid: ${error.message}.`);
    });
    const claims = readClaims(payload, this.settings);
    const ttl = Math.min(VERIFIED_MS, Math.floor(claims.expiresAt - Date.now()));
    if (ttl > 0) this.#verified.set(key, claims, { ttl });
    return claims;
  }

  /** Rejects with the reason if the provider's metadata cannot be read. */
  async checkReachable(): Promise<void> {
    await this.#discover();
  }

  /** Starts a browser's sign-in. */
  async start(redirectUri: string): Promise<{ page: URL; checks: SignInChecks }> {
    const checks = {
      expectedState: openid.randomState(),
      expectedNonce: openid.randomNonce(),
      pkceCodeVerifier: openid.randomPKCECodeVerifier(),
    };
    const { client } = await this.#discover();
    const { issuer, scopes, refresh } = this.settings;
    const offline = refresh && client.serverMetadata().scopes_supported?.includes("offline_access");
    const page = openid.buildAuthorizationUrl(client, {
      redirect_uri: redirectUri,
      scope: [
        ...new Set(["openid", "profile", "email", ...(offline ? ["offline_access"] : []), ...scopes]),
      ].join(" "),
      // Google gives a refresh token only for these two, and not for the scope.
      ...(refresh && issuer === GOOGLE && { access_type: "offline", prompt: "consent" }),
      state: checks.expectedState,
      nonce: checks.expectedNonce,
      code_challenge: await openid.calculatePKCECodeChallenge(checks.pkceCodeVerifier),
      code_challenge_method: "S256",
    });
    return { page, checks };
  }

  async finish(callback: URL, checks: SignInChecks): Promise<{ claims: Claims; refreshToken?: string }> {
    const { client } = await this.#discover();
    const tokens = await openid.authorizationCodeGrant(client, callback, checks).catch((error) => {
      throw new Failure("forbidden", `The identity provider did not sign you in: ${reasonOf(error)}.`);
    });
    const refreshToken = this.settings.refresh ? tokens.refresh_token : undefined;
    return { claims: await this.#claimsIn(tokens), refreshToken };
  }

  /** Rejects with `unauthenticated` if the provider refuses. `keep` is given the refresh token that replaces this one. */
  async refresh(refreshToken: string, keep: (next: string) => Promise<void>): Promise<Claims> {
    const { client } = await this.#discover();
    const tokens = await openid.refreshTokenGrant(client, refreshToken).catch((error) => {
      const status = error.status ?? error.cause?.status;
      const isRefusal =
        (status === 400 || (error.error && [401, 403].includes(status))) &&
        !NOT_ABOUT_THE_PERSON.includes(error.error);
      throw isRefusal ? new Failure("unauthenticated", reasonOf(error)) : unreachable(error);
    });
    if (tokens.refresh_token) await keep(tokens.refresh_token);
    return this.#claimsIn(tokens);
  }

  async #claimsIn(tokens: Tokens): Promise<Claims> {
    const { client } = await this.#discover();
    let payload: JWTPayload | undefined = tokens.claims();
    const lacking = payload ? lackingIn(payload, this.settings) : "access";
    if (!payload || (lacking && client.serverMetadata().userinfo_endpoint)) {
      const info = await openid
        .fetchUserInfo(client, tokens.access_token, payload?.sub ?? openid.skipSubjectCheck)
        .catch((error) => (lacking === "name" ? {} : Promise.reject(unreachable(error))));
      payload = { ...info, ...payload };
    }
    return readClaims(payload, this.settings, true);
  }

  /** Names the usual mistakes in a provider's set-up. Such tokens often fail on their signature, which explains nothing. */
  #requireOurs(token: string): void {
    const refuse = (why: string): Failure => new Failure("unauthenticated", `The token is not valid: ${why}`);
    const quote = (value: unknown): string => JSON.stringify(value ?? "nobody").slice(0, 200);
    let payload: JWTPayload;
    try {
      payload = decodeJwt(token);
    } catch {
      throw refuse(
        `it is neither a Toolyard token nor a JWT. If the identity provider issued it, it is opaque, and the provider must be set up to issue JWTs for the audience ${quote(this.#audience)}.`,
      );
    }
    if (payload.iss !== this.settings.issuer)
      throw refuse(
        `its issuer is ${quote(payload.iss)}, but auth.oidc.issuer is ${quote(this.settings.issuer)}.`,
      );
    if (![payload.aud].flat().includes(this.#audience))
      throw refuse(
        `its audience is ${quote(payload.aud)}, but this gateway's (auth.oidc.audience) is ${quote(this.#audience)}.`,
      );
  }

  #discover(): Promise<{ client: openid.Configuration; keys: JWTVerifyGetKey }> {
    const { issuer, client_id: clientId = "toolyard" } = this.settings;
    const authentication = this.#clientSecret ? secretAuthentication(this.#clientSecret) : openid.None();
    const execute = issuer.startsWith("http:") ? [openid.allowInsecureRequests] : [];
    this.#discovery ??= openid
      .discovery(new URL(issuer), clientId, undefined, authentication, {
        execute,
        timeout: TIMEOUT_SECONDS,
        [openid.customFetch]: httpFetch,
      })
      .then((client) => ({
        client,
        keys: createRemoteJWKSet(new URL(client.serverMetadata().jwks_uri ?? ""), {
          [customFetch]: httpFetch,
        }),
      }))
      .catch((error) => {
        // Anyone can send a token, so a failure is cached for a second to spare the provider.
        setTimeout(() => (this.#discovery = undefined), 1000).unref();
        throw unreachable(error);
      });
    return this.#discovery;
  }
}

/** Sends the secret in whichever of the two ways the provider's metadata lists first. */
function secretAuthentication(secret: string): openid.ClientAuth {
  return (server, ...request) => {
    const method = server.token_endpoint_auth_methods_supported?.find((one) =>
      /^client_secret_(basic|post)$/.test(one),
    );
    const authenticate = method === "client_secret_post" ? openid.ClientSecretPost : openid.ClientSecretBasic;
    authenticate(secret)(server, ...request);
  };
}

function reasonOf(error: unknown): string {
  const { error: code = networkReasonOf(error), error_description: description, cause } = objectOf(error);
  if (cause instanceof Response) return `${cause.url} answered HTTP ${cause.status}`;
  return [code, description].filter(Boolean).join(": ");
}

function unreachable(error: unknown): Failure {
  if (error instanceof Failure) return error;
  return new Failure("unavailable", `The identity provider cannot be used: ${reasonOf(error)}.`);
}
