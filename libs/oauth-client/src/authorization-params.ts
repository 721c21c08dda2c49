import type { Issuer } from "./metadata.ts";

/** Entra is known by its path, which is the same in every national cloud and under a custom domain. */
const ENTRA = /\/oauth2\/v2\.0\/authorize$|^login\.(?:microsoftonline|windows)\./;
const GOOGLE = /^accounts\.google\.com\/|\/o\/oauth2\/(?:v2\/)?auth$/;

/** What this issuer needs in an authorisation request, if it is to give a refresh token. */
export function issuerParams(issuer: Issuer, scopes: string[]): Record<string, string> {
  const { host, pathname } = new URL(issuer.authorization_endpoint);
  // Google has no scope for it, and gives a refresh token only when it has shown the consent page.
  if (GOOGLE.test(host + pathname)) return { access_type: "offline", prompt: "consent" };
  // Entra needs no prompt, and where users may not consent it answers one with "Need admin approval".
  if (ENTRA.test(host + pathname)) return {};
  // OpenID Connect lets a provider ignore offline_access without this prompt. Plain OAuth has no such rule.
  const isOpenId = issuer.scopes_supported?.includes("openid") ?? scopes.includes("openid");
  const takesPrompt = isOpenId && issuer.prompt_values_supported?.includes("consent") !== false;
  return takesPrompt && scopes.includes("offline_access") ? { prompt: "consent" } : {};
}
