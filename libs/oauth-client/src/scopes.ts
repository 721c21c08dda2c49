import type { OAuthOptions } from "@toolyard/config";
import type { Grant } from "./grants.ts";
import type { DiscoveredMetadata } from "./metadata.ts";

const OFFLINE = "offline_access";

/** The scopes to ask for. A step-up adds what the server found lacking, and keeps what was granted. */
export function scopesFor(
  configured: OAuthOptions["scopes"],
  challenged: string[],
  metadata: DiscoveredMetadata,
  earlier: Grant | undefined,
): string[] {
  const { issuer } = metadata;
  const usual = usualScopes(configured, challenged, metadata);
  const stepUp =
    earlier?.lacks && earlier.issuer.issuer === issuer.issuer ? [...earlier.scopes, ...earlier.lacks] : [];
  return [...new Set([...usual, ...stepUp])];
}

/** By default, the specification's choice: the scopes of the server's challenge, or else those that it lists. */
function usualScopes(
  configured: OAuthOptions["scopes"],
  challenged: string[],
  { issuer, scopes: listed }: DiscoveredMetadata,
): string[] {
  const supported = issuer.scopes_supported ?? [];
  const needed = challenged.length > 0 ? challenged : listed;
  if (configured === "all") return [...supported, ...needed];
  if (configured) return configured.length > 0 ? configured : challenged;
  // Many issuers give no refresh token without this scope. Alone, it would replace their default scopes.
  return needed.length > 0 && supported.includes(OFFLINE) ? [...needed, OFFLINE] : needed;
}
