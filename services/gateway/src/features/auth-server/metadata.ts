import type { JsonObject } from "@toolyard/base";

export const PATHS = {
  authorization: "/oauth/authorize",
  token: "/oauth/token",
  revocation: "/oauth/revoke",
  registration: "/oauth/register",
  device_authorization: "/oauth/device",
  code_verification: "/device",
} as const;

/** The client that `toolyard login` signs in as. It alone can be given more than the `call` scope. */
export const CLI_CLIENT_ID = "toolyard-cli";

export const DEVICE_GRANT = "urn:ietf:params:oauth:grant-type:device_code";
export const GRANT_TYPES = ["authorization_code", "refresh_token", DEVICE_GRANT];
export const AUTH_METHODS = ["none", "client_secret_basic", "client_secret_post", "private_key_jwt"] as const;
export const ASSERTION_ALGORITHMS = ["RS256", "PS256", "ES256", "EdDSA"] as const;

/** RFC 8414. It is written here, so that reading it does not load the rest of the authorisation server. */
export function serverMetadata(issuer: string, takesMetadataDocuments: boolean): JsonObject {
  return {
    issuer,
    authorization_endpoint: issuer + PATHS.authorization,
    token_endpoint: issuer + PATHS.token,
    revocation_endpoint: issuer + PATHS.revocation,
    registration_endpoint: issuer + PATHS.registration,
    device_authorization_endpoint: issuer + PATHS.device_authorization,
    scopes_supported: ["call"],
    response_types_supported: ["code"],
    response_modes_supported: ["query"],
    grant_types_supported: GRANT_TYPES,
    token_endpoint_auth_methods_supported: AUTH_METHODS,
    token_endpoint_auth_signing_alg_values_supported: ASSERTION_ALGORITHMS,
    revocation_endpoint_auth_methods_supported: AUTH_METHODS,
    revocation_endpoint_auth_signing_alg_values_supported: ASSERTION_ALGORITHMS,
    code_challenge_methods_supported: ["S256"],
    authorization_response_iss_parameter_supported: true,
    client_id_metadata_document_supported: takesMetadataDocuments,
  };
}

/** Clients refuse an OpenID document that lacks these fields. The gateway issues no ID token, and has no keys. */
export function openIdFields(issuer: string): JsonObject {
  return {
    jwks_uri: `${issuer}/oauth/jwks`,
    subject_types_supported: ["public"],
    id_token_signing_alg_values_supported: ["RS256"],
  };
}

/** Whether a resource indicator (RFC 8707) names this gateway or one of its MCP routes. */
export function isOwnResource(resource: string, issuer: string): boolean {
  const [url, base] = [URL.parse(resource), new URL(issuer)];
  if (url?.origin !== base.origin || url.hash) return false;
  const [path, root] = [url.pathname.replace(/\/$/, ""), base.pathname.replace(/\/$/, "")];
  return path === root || `${path}/`.startsWith(`${root}/mcp/`);
}
