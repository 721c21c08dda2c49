import { messageOf } from "@toolyard/base";
import { shellWord } from "@toolyard/config/basics";
import { CLI_CLIENT_ID, serverMetadata } from "@toolyard/gateway/features/auth-server/metadata.ts";
import { httpFetch } from "@toolyard/http-client";
import * as openid from "openid-client";
import type { Login } from "./login.ts";

/** The command as an OAuth client of the gateway at `url`. */
export function oauthClientOf(url: string): openid.Configuration {
  const metadata = { ...serverMetadata(url, false), issuer: url };
  const client = new openid.Configuration(metadata, CLI_CLIENT_ID, undefined, openid.None());
  // Whether the gateway has TLS is its operator's choice, and `login` warns if it has none.
  openid.allowInsecureRequests(client);
  client[openid.customFetch] = httpFetch;
  return client;
}

export function loginOf(url: string, tokens: openid.TokenEndpointResponse): Login {
  const expiresAt = Date.now() + (tokens.expires_in ?? 0) * 1000;
  return { url, token: tokens.access_token, refreshToken: tokens.refresh_token, expiresAt };
}

export async function refresh(url: string, refreshToken: string): Promise<Login> {
  try {
    return loginOf(url, await openid.refreshTokenGrant(oauthClientOf(url), refreshToken));
  } catch (error) {
    if (error instanceof openid.ResponseBodyError && error.error === "invalid_grant")
      throw new Error(`Your sign-in has been revoked, or has expired. Run: toolyard login ${shellWord(url)}`);
    throw new Error(`The gateway at ${url} did not renew your sign-in: ${reasonOf(error)}`, { cause: error });
  }
}

export function reasonOf(error: unknown): string {
  const { error_description: description, cause } = Object(error);
  return description ?? messageOf(cause instanceof Error ? cause : error);
}
