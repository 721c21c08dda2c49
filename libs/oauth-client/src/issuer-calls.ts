import { Failure, type JsonObject, objectOf, stringOf } from "@toolyard/base";
import { maskSecrets } from "@toolyard/config";
import { z } from "zod";
import type { Client, Grant, Tokens } from "./grants.ts";
import type { Issuer } from "./metadata.ts";
import type { ProtectedResource } from "./protected-resource.ts";
import { SsrfGuard } from "./ssrf-guard.ts";

const MAX_REASON_LENGTH = 300;
const MAX_MARGIN_MS = 60_000;

const TokenReply = z.object({
  // It will travel in a header.
  access_token: z.string().regex(/^[\x20-\x7e]+$/),
  refresh_token: z.string().min(1).optional().catch(undefined),
  expires_in: z.coerce.number().positive().max(1e10).optional().catch(undefined),
  scope: z.string().optional().catch(undefined),
});

type Party = Pick<Grant, "issuer" | "isPublic" | "client" | "resource">;

/** The issuer said no. `code` is its OAuth error, where it gave one. */
export class IssuerError extends Failure {
  readonly code: string;

  constructor(
    { issuer }: Issuer,
    { error, error_description: why }: JsonObject,
    status?: number,
    secrets: string[] = [],
  ) {
    const reason = [stringOf(error) || `HTTP ${status}`, stringOf(why)].filter(Boolean).join(": ");
    const shown = maskSecrets(reason, secrets).replace(/\s+/g, " ").slice(0, MAX_REASON_LENGTH);
    super("unavailable", `The issuer ${issuer} answered ${shown.replace(/\.$/, "")}.`);
    this.code = (status ?? 0) < 500 ? stringOf(error) : "";
  }
}

/** Asks the token endpoint. `scopes` is absent where the issuer gave what was asked for. */
export async function requestTokens(
  site: ProtectedResource,
  party: Party,
  form: Record<string, string>,
): Promise<{ tokens: Tokens; scopes?: string[] }> {
  const { issuer, resource } = party;
  const askedAt = Date.now();
  const { data } = TokenReply.safeParse(
    await post(site, party, issuer.token_endpoint, { ...form, ...(resource && { resource }) }),
  );
  if (!data) throw new Failure("unavailable", `The issuer ${issuer.issuer} gave no access token.`);
  const tokens: Tokens = { access: data.access_token, refresh: data.refresh_token ?? form.refresh_token };
  if (data.expires_in) {
    const lifeMs = data.expires_in * 1000;
    tokens.expiresAt = askedAt + lifeMs;
    tokens.renewAt = tokens.expiresAt - Math.min(lifeMs / 10, MAX_MARGIN_MS);
  }
  // GitHub separates them with commas.
  return { tokens, scopes: data.scope?.split(/[\s,]+/).filter(Boolean) };
}

/** RFC 7009. Resolves to false if the issuer does not offer it. */
export async function revoke(site: ProtectedResource, grant: Grant): Promise<boolean> {
  const { issuer, tokens } = grant;
  if (!issuer.revocation_endpoint) return false;
  const ask = (token: string, kind: string): Promise<unknown> =>
    post(site, grant, issuer.revocation_endpoint ?? "", { token, token_type_hint: kind });
  if (!tokens.refresh) await ask(tokens.access, "access_token");
  else {
    await ask(tokens.refresh, "refresh_token");
    // An issuer need not be able to revoke an access token, which soon expires anyway.
    await ask(tokens.access, "access_token").catch(() => {});
  }
  return true;
}

async function post(
  site: ProtectedResource,
  { issuer, isPublic, client }: Party,
  url: string,
  form: Record<string, string>,
): Promise<JsonObject> {
  const secret = client.client_id === site.options.clientId ? site.clientSecret : client.client_secret;
  const body = new URLSearchParams(form);
  const headers = new Headers({
    accept: "application/json",
    "content-type": "application/x-www-form-urlencoded",
  });
  const method = secret ? methodOf(client, issuer) : "none";
  if (method === "client_secret_basic") {
    headers.set(
      "authorization",
      `Basic ${btoa([client.client_id, secret ?? ""].map(encodeURIComponent).join(":"))}`,
    );
  } else {
    body.set("client_id", client.client_id);
    if (secret && method !== "none") body.set("client_secret", secret);
  }
  const response = await new SsrfGuard(site.url, isPublic).fetch(url, { method: "POST", headers, body });
  const reply = objectOf(await response.json().catch(() => undefined));
  // GitHub and Slack send errors with the status 200.
  if (response.ok && !reply.error) return reply;
  const secrets = [secret, form.code, form.code_verifier, form.refresh_token, form.token].flatMap(
    (value) => value ?? [],
  );
  throw new IssuerError(issuer, reply, response.status, secrets);
}

function methodOf({ token_endpoint_auth_method: own }: Client, issuer: Issuer): string {
  const offered = issuer.token_endpoint_auth_methods_supported ?? ["client_secret_basic"];
  return (
    own ??
    ["client_secret_basic", "client_secret_post", "none"].find((one) => offered.includes(one)) ??
    "client_secret_post"
  );
}
