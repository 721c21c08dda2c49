import type { Grant } from "./grants.ts";
import type { DiscoveredMetadata } from "./metadata.ts";

/** The scopes to ask for. A step-up adds what the server found lacking, and keeps what was granted. */
export function scopesFor(
  configured: string[] | undefined,
  challenged: string[],
  { issuer, scopes: listed }: DiscoveredMetadata,
  earlier: Grant | undefined,
): string[] {
  const all = [...(issuer.scopes_supported ?? []), ...(challenged.length > 0 ? challenged : listed)];
  const usual = configured?.length === 0 ? challenged : (configured ?? all);
  const stepUp =
    earlier?.lacks && earlier.issuer.issuer === issuer.issuer ? [...earlier.scopes, ...earlier.lacks] : [];
  return [...new Set([...usual, ...stepUp])];
}
