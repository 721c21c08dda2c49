import { Failure, isFailure, messageOf } from "@toolyard/base";
import { type Client, errors, type Provider } from "oidc-provider";
import { isOwnResource } from "./metadata.ts";

const SINGLE = ["client_id", "redirect_uri", "response_type", "state", "scope", "code_challenge"];

export interface AuthorizationRequest {
  client: Client;
  redirectUri: string;
  codeChallenge: string;
  scope: string;
  /** The profile in the URL that the client connects to, if that has one. */
  profile?: string;
  /** What is wrong with the request, for its client. */
  fault?: { error: string; error_description: string };
  /** Where the browser takes an answer to the client. */
  responseUrl(answer: Record<string, string>): string;
}

/** Rejects if the client or its redirect URI is unknown, since the browser must not then be sent there. */
export async function readAuthorizationRequest(
  provider: Provider,
  query: URLSearchParams,
): Promise<AuthorizationRequest> {
  const repeated = SINGLE.find((name) => query.getAll(name).length > 1);
  if (repeated) throw new Failure("invalid", `The client sent ${repeated} more than once.`);
  const client = await findClient(provider, query.get("client_id") ?? "");
  const [registered, another] = client.redirectUris ?? [];
  const redirectUri = query.get("redirect_uri") || (another ? undefined : registered);
  if (!redirectUri || !client.redirectUriAllowed(redirectUri))
    throw new Failure("invalid", "The client asks to send you to an address that it has not registered.");
  const state = query.get("state");
  return {
    client,
    redirectUri,
    codeChallenge: query.get("code_challenge") ?? "",
    scope: query.get("scope") ?? "",
    profile: /\/mcp\/profiles\/([^/?]+)/.exec(query.get("resource") ?? "")?.[1],
    fault: faultIn(query, provider.issuer),
    responseUrl(answer) {
      const url = new URL(redirectUri);
      for (const [name, value] of Object.entries({
        ...answer,
        ...(state && { state }),
        iss: provider.issuer,
      }))
        url.searchParams.set(name, value);
      return url.href;
    },
  };
}

export async function findClient(provider: Provider, id: string): Promise<Client> {
  const client = await provider.Client.find(id).catch((error) => {
    if (!(error instanceof errors.OIDCProviderError)) throw error;
    throw new Failure("invalid", `The client's description at ${id} cannot be used: ${reasonOf(error)}`);
  });
  if (client) return client;
  throw new Failure(
    "invalid",
    "This client is not registered here, or its registration has expired. Clear its sign-in to this server in the client, and connect again.",
  );
}

function reasonOf({ cause, error_description, error_detail }: errors.OIDCProviderError): string {
  if (isFailure(cause, "forbidden")) return "it is at a private address.";
  if (isFailure(cause, "rate_limited")) return messageOf(cause);
  if (isFailure(cause, "unavailable"))
    return `${messageOf(cause)} If this gateway cannot reach the internet, an admin can set auth.client_metadata_documents to false.`;
  return `${cause instanceof errors.OIDCProviderError ? error_description : (error_detail ?? error_description)}.`;
}

function faultIn(query: URLSearchParams, issuer: string): AuthorizationRequest["fault"] {
  if (query.get("response_type") !== "code")
    return { error: "unsupported_response_type", error_description: "The response_type must be code." };
  if (query.get("code_challenge_method") !== "S256" || !/^[\w-]{43}$/.test(query.get("code_challenge") ?? ""))
    return { error: "invalid_request", error_description: "PKCE with the method S256 is required." };
  if (query.getAll("resource").some((resource) => resource && !isOwnResource(resource, issuer)))
    return { error: "invalid_target", error_description: `Tokens are issued for ${issuer}/mcp alone.` };
  return undefined;
}
