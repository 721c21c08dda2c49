import { IssuerError } from "./issuer-requests.ts";

/** The standard code for a refresh token that will never work again, and what issuers say in its place. */
const ENDED = new Set([
  "invalid_grant",
  // GitHub
  "bad_refresh_token",
  // Atlassian, among others, says this of an expired token.
  "unauthorized_client",
  // Slack
  ...["invalid_refresh_token", "token_revoked", "account_inactive"],
  // Entra, when a policy wants to see the person again.
  ...["interaction_required", "consent_required", "login_required"],
]);
/** The second is GitHub's. */
const UNKNOWN_CLIENT = new Set(["invalid_client", "incorrect_client_credentials"]);
const PASSING = new Set([
  "",
  "server_error",
  "temporarily_unavailable",
  "slow_down",
  "ratelimited",
  "internal_error",
]);

/**
 * What a failed refresh means. `refused` is any other error that the issuer has put a name to: the grant may
 * be dead or a setting may be wrong, so it is kept and its holder is offered a new sign-in.
 */
export type RefreshFault = "ended" | "unknown client" | "refused" | "passing";

export function refreshFaultOf(error: unknown): RefreshFault {
  const code = error instanceof IssuerError ? error.code.toLowerCase() : "";
  if (ENDED.has(code)) return "ended";
  if (UNKNOWN_CLIENT.has(code)) return "unknown client";
  return PASSING.has(code) ? "passing" : "refused";
}

/** Whether the issuer may have forgotten a client that Toolyard registered. */
export function blamesClient(error: unknown): boolean {
  return (
    error instanceof IssuerError && (UNKNOWN_CLIENT.has(error.code) || error.code === "unauthorized_client")
  );
}
