import { Failure, objectOf } from "@toolyard/base";
import { isLoopback } from "@toolyard/http-server";
import type { Vault } from "@toolyard/store";
import { z } from "zod";
import type { Client } from "./grants.ts";
import { IssuerError } from "./issuer-calls.ts";
import type { Issuer } from "./metadata.ts";
import { digestOf, type ProtectedResource } from "./protected-resource.ts";
import type { SsrfGuard } from "./ssrf-guard.ts";

const Registered = z.object({
  client_id: z.string().min(1),
  client_secret: z.string().min(1).optional().catch(undefined),
  client_secret_expires_at: z.number().optional().catch(undefined),
  token_endpoint_auth_method: z.string().optional().catch(undefined),
});

export interface Need {
  site: ProtectedResource;
  issuer: Issuer;
  isVouched: boolean;
  redirectUri: string;
  scopes: string[];
}

/** `keepAt` is where a registration belongs, once a sign-in has shown that it works. */
export interface Chosen {
  client: Client;
  keepAt?: string;
}

/** A configured client, else a metadata document, else one that we register. */
export async function chooseClient(vault: Vault, reach: SsrfGuard, need: Need): Promise<Chosen> {
  const { site, issuer, redirectUri } = need;
  const { clientId, clientMetadataUrl } = site.options;
  if (clientId) {
    await bindToIssuer(vault, need);
    return { client: { client_id: clientId } };
  }
  if (clientMetadataUrl && issuer.client_id_metadata_document_supported)
    return { client: { client_id: clientMetadataUrl } };
  if (!issuer.registration_endpoint)
    throw needsClient(need, `The issuer ${issuer.issuer} does not register clients by itself.`);

  const scope = (issuer.scopes_supported ?? need.scopes).join(" ");
  const keepAt = `oauth-client:${digestOf(recipientOf(issuer), redirectUri, scope)}`;
  // An issuer that has forgotten a client never calls back. Taking it means that the next try registers anew.
  const kept = await vault.take<Client>(keepAt);
  const isGood = kept && (kept.client_secret_expires_at || Number.POSITIVE_INFINITY) * 1000 > Date.now();
  return { keepAt, client: isGood ? kept : await register(reach, need, issuer.registration_endpoint, scope) };
}

/** A server that named another issuer would otherwise have the client's secret sent there. */
async function bindToIssuer(vault: Vault, { site, issuer, isVouched }: Need): Promise<void> {
  const { clientId, issuer: expected } = site.options;
  const now = recipientOf(issuer);
  await vault.change<string>(`oauth-client:${digestOf(site.address, clientId, expected)}`, (first = now) => {
    if (first === now || isVouched) return now;
    throw new Failure(
      "forbidden",
      `Server "${site.name}" now names the issuer ${now}, but its client_id is for ${first}. If the issuer has moved, give its URL as "issuer" under "oauth".`,
    );
  });
}

/** Metadata can claim any name, so where a secret would go counts too. */
function recipientOf({ issuer, token_endpoint: endpoint }: Issuer): string {
  return `${issuer} (tokens from ${new URL(endpoint).origin})`;
}

async function register(reach: SsrfGuard, need: Need, endpoint: string, scope: string): Promise<Client> {
  const { issuer, redirectUri } = need;
  const offered = issuer.token_endpoint_auth_methods_supported ?? ["none"];
  const response = await reach.fetch(endpoint, {
    method: "POST",
    headers: { accept: "application/json", "content-type": "application/json" },
    body: JSON.stringify({
      client_name: "Toolyard",
      application_type: isLoopback(new URL(redirectUri).hostname) ? "native" : "web",
      redirect_uris: [redirectUri],
      grant_types: ["authorization_code", "refresh_token"],
      response_types: ["code"],
      token_endpoint_auth_method: ["none", "client_secret_basic", "client_secret_post"].find((one) =>
        offered.includes(one),
      ),
      scope: scope || undefined,
    }),
  });
  const reply = objectOf(await response.json().catch(() => undefined));
  const { data } = Registered.safeParse(reply);
  if (response.ok && data) return data;
  const refusal = new IssuerError(issuer, reply, response.status);
  throw response.status >= 500
    ? refusal
    : needsClient(need, `Toolyard could not register itself. ${refusal.message}`);
}

function needsClient({ site, redirectUri }: Need, reason: string): Failure {
  return new Failure(
    "invalid",
    `${reason} Register a client there with the callback URL ${redirectUri}, and give server "${site.name}" its id: "oauth": { "client_id": "…", "client_secret_env": "…" }.`,
  );
}
