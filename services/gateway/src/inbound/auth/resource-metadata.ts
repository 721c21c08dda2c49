import type { JsonObject } from "@toolyard/base";
import type { OidcSettings } from "@toolyard/config";

export const METADATA_PATH = "/.well-known/oauth-protected-resource";

/** RFC 9728: where an MCP client gets a token for this gateway. */
export function resourceMetadata({ issuer, scopes }: OidcSettings, baseUrl: string | undefined): JsonObject {
  return {
    resource: `${baseUrl}/mcp`,
    resource_name: "Toolyard",
    authorization_servers: [issuer],
    bearer_methods_supported: ["header"],
    ...(scopes.length > 0 && { scopes_supported: scopes }),
  };
}

export function challengeOf(oidc: OidcSettings, baseUrl: string | undefined, hadToken: boolean): string {
  const parameters = {
    error: hadToken ? "invalid_token" : "",
    resource_metadata: `${baseUrl}${METADATA_PATH}/mcp`,
    scope: oidc.scopes.join(" "),
  };
  const given = Object.entries(parameters).filter(([, value]) => value);
  return `Bearer ${given.map(([name, value]) => `${name}=${JSON.stringify(value)}`).join(", ")}`;
}
