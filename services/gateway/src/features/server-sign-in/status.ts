import { z } from "@hono/zod-openapi";
import type { Grant, OAuthServer } from "@toolyard/oauth-client";
import { isoTime } from "../../inbound/http/iso-time.ts";

export const SignInStatus = z
  .object({
    server: z.string(),
    grant: z.enum(["user", "shared"]),
    state: z.enum(["signed in", "expired", "more scopes needed", "sign-in needed", "signed out"]),
    issuer: z.string().optional(),
    scopes: z.array(z.string()).optional(),
    expiresAt: z.iso.datetime().optional().describe("Of the access token."),
    refreshable: z.boolean().optional(),
    callbackPort: z.number().optional(),
  })
  .openapi("SignIn");

export type SignInStatus = z.infer<typeof SignInStatus>;

export function signInStatusOf(
  { name, oauth }: OAuthServer,
  grant: Grant | undefined,
  isRefused: boolean,
): SignInStatus {
  const status = { server: name, grant: oauth.grant, callbackPort: oauth.callbackPort };
  if (!grant) return { ...status, state: isRefused ? "sign-in needed" : "signed out" };
  const { refresh, expiresAt } = grant.tokens;
  let state: SignInStatus["state"] = isRefused ? "sign-in needed" : "signed in";
  if (grant.lacks) state = "more scopes needed";
  else if (!refresh && expiresAt !== undefined && expiresAt < Date.now()) state = "expired";
  return {
    ...status,
    state,
    issuer: grant.issuer.issuer,
    scopes: grant.scopes,
    expiresAt: isoTime(expiresAt),
    refreshable: refresh !== undefined,
  };
}
