import { Failure, type JsonObject, objectOf, stringOf } from "@toolyard/base";
import { maskSecrets } from "@toolyard/config";
import { parseRetryAfter } from "@toolyard/http-client";
import type * as OAuth from "oauth4webapi";
import { z } from "zod";
import type { Client, Grant, Tokens } from "./grants.ts";
import type { Issuer } from "./metadata.ts";
import type { ProtectedResource } from "./protected-resource.ts";
import { SsrfGuard } from "./ssrf-guard.ts";

const MAX_REASON_LENGTH = 300;
const MAX_MARGIN_MS = 60_000;

const TokenReply = z.object({
  // The token is sent in a header, so it must be printable ASCII.
  access_token: z.string().regex(/^[\x20-\x7e]+$/),
  refresh_token: z.string().min(1).optional().catch(undefined),
  expires_in: z.coerce.number().positive().max(1e10).optional().catch(undefined),
  scope: z.string().optional().catch(undefined),
});

/** What a request on behalf of a client needs from a grant, or from a sign-in that is under way. */
type ClientContext = Pick<Grant, "issuer" | "isPublic" | "client" | "resource">;

interface IssuerClient {
  oauth: typeof OAuth;
  options: OAuth.HttpRequestOptions<"POST", string | URLSearchParams>;
  auth: OAuth.ClientAuth;
  /** Reads a reply, or throws the issuer's error with the `secrets` and the client's own masked. */
  read(response: Response, secrets: Array<string | undefined>): Promise<JsonObject>;
}

/** The issuer refused a request. `code` is its OAuth error code, if it gave one with a status that blames the request. */
export class IssuerError extends Failure {
  readonly code: string;

  constructor(
    { issuer }: Issuer,
    { error, error_description: description }: JsonObject,
    status?: number,
    secrets: Array<string | undefined> = [],
    retryAfterSeconds?: number,
  ) {
    const reason = [stringOf(error) || `HTTP ${status}`, stringOf(description)].filter(Boolean).join(": ");
    const shown = maskSecrets(reason, secrets).replace(/\s+/g, " ").slice(0, MAX_REASON_LENGTH);
    super("unavailable", `The issuer ${issuer} answered ${shown.replace(/\.$/, "")}.`, retryAfterSeconds);
    this.code = (status ?? 0) < 500 && status !== 429 && status !== 408 ? stringOf(error) : "";
  }
}

/** Asks the token endpoint. `scopes` is absent when the issuer granted the scopes that were asked for. */
export async function requestTokens(
  server: ProtectedResource,
  context: ClientContext,
  grantType: "authorization_code" | "refresh_token" | "client_credentials",
  form: Record<string, string>,
): Promise<{ tokens: Tokens; scopes?: string[] }> {
  const { issuer, client, resource } = context;
  const askedAt = Date.now();
  const body = { ...form, ...(resource && { resource }) };
  const secrets = [form.code, form.code_verifier, form.refresh_token];
  const { oauth, auth, options, read } = await openIssuerClient(server, context);
  const response = await oauth.genericTokenEndpointRequest(issuer, client, auth, grantType, body, options);
  const { data } = TokenReply.safeParse(await read(response, secrets));
  if (!data) throw new Failure("unavailable", `The issuer ${issuer.issuer} gave no access token.`);
  const tokens: Tokens = { access: data.access_token, refresh: data.refresh_token ?? form.refresh_token };
  if (data.expires_in) {
    const lifeMs = data.expires_in * 1000;
    tokens.expiresAt = askedAt + lifeMs;
    tokens.renewAt = tokens.expiresAt - Math.min(lifeMs / 10, MAX_MARGIN_MS);
  }
  // GitHub separates scopes with commas.
  return { tokens, scopes: data.scope?.split(/[\s,]+/).filter(Boolean) };
}

/** RFC 7009. Resolves to false if the issuer has no revocation endpoint. */
export async function revoke(server: ProtectedResource, grant: Grant): Promise<boolean> {
  const { issuer, client, tokens } = grant;
  if (!issuer.revocation_endpoint) return false;
  const { oauth, auth, options, read } = await openIssuerClient(server, grant);
  async function revokeOne(token: string, hint: string): Promise<void> {
    const withHint = { ...options, additionalParameters: { token_type_hint: hint } };
    await read(await oauth.revocationRequest(issuer, client, auth, token, withHint), [token]);
  }
  await revokeOne(tokens.refresh ?? tokens.access, tokens.refresh ? "refresh_token" : "access_token");
  // An issuer need not be able to revoke an access token, which soon expires anyway.
  if (tokens.refresh) await revokeOne(tokens.access, "access_token").catch(() => {});
  return true;
}

/**
 * The library, with the options that send its requests through the guard, which decides where plain HTTP
 * is allowed. Toolyard reads the replies, since the library refuses a token with no `token_type`, for one.
 */
export async function loadOAuth(guard: SsrfGuard): Promise<Pick<IssuerClient, "oauth" | "options">> {
  const oauth = await import("oauth4webapi");
  return { oauth, options: { [oauth.allowInsecureRequests]: true, [oauth.customFetch]: guard.fetch } };
}

async function openIssuerClient(server: ProtectedResource, context: ClientContext): Promise<IssuerClient> {
  const { issuer, isPublic, client } = context;
  const { oauth, options } = await loadOAuth(new SsrfGuard(server.url, isPublic));
  const secret = client.client_id === server.options.clientId ? server.clientSecret : client.client_secret;
  const method = authMethodOf(client, issuer);
  const withSecret = method === "client_secret_basic" ? basicAuth : oauth.ClientSecretPost;
  async function read(response: Response, secrets: Array<string | undefined>): Promise<JsonObject> {
    const reply = objectOf(await response.json().catch(() => undefined));
    // GitHub and Slack send errors with the status 200.
    if (response.ok && !reply.error) return reply;
    throw new IssuerError(
      issuer,
      reply,
      response.status,
      [secret, ...secrets],
      parseRetryAfter(response.headers.get("retry-after")),
    );
  }
  return { oauth, options, read, auth: secret && method !== "none" ? withSecret(secret) : oauth.None() };
}

/** The library's Basic also percent-encodes `-`, `_` and `.`, which fails where issuers do not decode. */
function basicAuth(secret: string): OAuth.ClientAuth {
  return (_issuer, { client_id: id }, _body, headers) =>
    headers.set("authorization", `Basic ${btoa([id, secret].map(encodeURIComponent).join(":"))}`);
}

function authMethodOf({ token_endpoint_auth_method: registered }: Client, issuer: Issuer): string {
  const supported = issuer.token_endpoint_auth_methods_supported ?? ["client_secret_basic"];
  const preferred = ["client_secret_basic", "client_secret_post", "none"];
  return registered ?? preferred.find((method) => supported.includes(method)) ?? "client_secret_post";
}
