import type { JsonObject } from "@toolyard/base";
import type { Settings } from "@toolyard/config";

export const METADATA_PATH = "/.well-known/oauth-protected-resource";

const MCP_ROUTE = /\/mcp(\/(servers|profiles)\/[^/]+)?$/;

/** RFC 9728: where an MCP client gets a token for the route at the end of `path`. */
export function resourceMetadata(settings: Settings, baseUrl: string, path: string): JsonObject {
  const { issuer, scopes, route } = authorizationOf(settings, baseUrl, path);
  return {
    resource: baseUrl + route,
    resource_name: "Toolyard",
    authorization_servers: [issuer],
    bearer_methods_supported: ["header"],
    ...(scopes.length > 0 && { scopes_supported: scopes }),
  };
}

export function challengeOf(settings: Settings, baseUrl: string, path: string, hadToken: boolean): string {
  const { scopes, route } = authorizationOf(settings, baseUrl, path);
  const parameters = {
    error: hadToken ? "invalid_token" : "",
    resource_metadata: baseUrl + METADATA_PATH + route,
    scope: scopes.join(" "),
  };
  const given = Object.entries(parameters).filter(([, value]) => value);
  return `Bearer ${given.map(([name, value]) => `${name}=${JSON.stringify(value)}`).join(", ")}`;
}

function authorizationOf(
  { authorizationServer, oidc }: Settings,
  baseUrl: string,
  path: string,
): { issuer: string; scopes: string[]; route: string } {
  // A provider's tokens have one audience, whatever the route.
  if (oidc && authorizationServer === "provider")
    return { issuer: oidc.issuer, scopes: oidc.scopes, route: "/mcp" };
  // Some clients accept only metadata that names the very URL which they were given.
  const route = MCP_ROUTE.exec(new URL(baseUrl + path).pathname)?.[0] ?? "/mcp";
  return { issuer: baseUrl, scopes: ["call"], route };
}
