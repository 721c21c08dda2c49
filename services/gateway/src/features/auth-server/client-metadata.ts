import { type ClientMetadata, errors } from "oidc-provider";
import { CLI_CLIENT_ID, DEVICE_GRANT, GRANT_TYPES } from "./metadata.ts";

const MAX_LENGTH = 4096;
const MAX_NAME_LENGTH = 80;

/** Other schemes, such as microsoft-edge:, hand the code on to a host that the consent page could not name. */
const REDIRECT_SCHEME = /^(https?|cursor|vscode|vscode-insiders|windsurf|zed|[a-z][a-z\d-]*(\.[a-z\d-]+)+):/i;

/** The gateway uses no other field, and some others would make it fetch a URL. */
const KEPT = new Set([
  "client_id",
  "client_id_issued_at",
  "client_name",
  "client_secret",
  "client_secret_expires_at",
  "grant_types",
  "jwks",
  "jwks_uri",
  "redirect_uris",
  "token_endpoint_auth_method",
  "token_endpoint_auth_methods_supported",
]);

export const CLI_CLIENT: ClientMetadata = {
  client_id: CLI_CLIENT_ID,
  client_name: "Toolyard's command line",
  redirect_uris: ["http://127.0.0.1/callback"],
  grant_types: GRANT_TYPES,
  token_endpoint_auth_method: "none",
};

/** Rewrites what a client says about itself, before the library validates it. */
export function normaliseMetadata(metadata: ClientMetadata): void {
  for (const key of Object.keys(metadata)) if (!KEPT.has(key) || metadata[key] === null) delete metadata[key];
  if (JSON.stringify(metadata).length > MAX_LENGTH)
    throw new errors.InvalidClientMetadata(`the metadata is over the limit of ${MAX_LENGTH} characters`);
  if ([metadata.redirect_uris ?? []].flat().some((uri) => !REDIRECT_SCHEME.test(`${uri}`)))
    throw new errors.InvalidClientMetadata(
      "redirect_uris must use HTTPS, loopback HTTP, or an app's reverse-domain scheme",
    );
  const wantsDeviceFlow = [metadata.grant_types].flat().includes(DEVICE_GRANT);
  const hasRedirects = !wantsDeviceFlow || Boolean(metadata.redirect_uris?.length);
  // Gemini CLI registers like this once its token has been revoked, and shows its model the error.
  if (hasRedirects && !metadata.redirect_uris?.length)
    throw new errors.InvalidClientMetadata(
      "redirect_uris is empty, so the user must sign in again from the client",
    );
  Object.assign(metadata, {
    // Few clients say which type they are. The rules for this one allow HTTPS, an app's own scheme, and loopback on any port.
    application_type: "native",
    client_name: plainName(metadata.client_name),
    response_types: hasRedirects ? ["code"] : [],
    grant_types: GRANT_TYPES.filter((type) => type !== DEVICE_GRANT || wantsDeviceFlow),
  });
}

/** A name is shown to people, so it must not hide or reorder the text around it. */
function plainName(name: unknown): string {
  const visible = typeof name === "string" ? name.replace(/[\p{C}\s]+/gu, " ").trim() : "";
  return [...visible].slice(0, MAX_NAME_LENGTH).join("").trim() || "An unnamed client";
}
