import * as openid from "openid-client";
import { consent } from "./consent.mjs";

export const REDIRECT_URI = "http://127.0.0.1:4567/callback";
const OPTIONS = { algorithm: "oauth2", execute: [openid.allowInsecureRequests] };

/** A client that has registered itself with the gateway at `url`. It is openid-client's, which checks every reply. */
export async function registerClient(url, metadata = {}, options = {}) {
  const own = {
    client_name: "Editor",
    redirect_uris: [REDIRECT_URI],
    token_endpoint_auth_method: "none",
    ...metadata,
  };
  return withFlows(
    url,
    await openid.dynamicClientRegistration(new URL(url), own, undefined, { ...OPTIONS, ...options }),
  );
}

/** A client whose id the gateway can look up. */
export async function knownClient(url, id, authentication = openid.None()) {
  return withFlows(url, await openid.discovery(new URL(url), id, undefined, authentication, OPTIONS));
}

function withFlows(url, config) {
  async function start(parameters = {}) {
    const checks = { expectedState: openid.randomState(), pkceCodeVerifier: openid.randomPKCECodeVerifier() };
    const page = openid.buildAuthorizationUrl(config, {
      redirect_uri: REDIRECT_URI,
      resource: `${url}/mcp`,
      state: checks.expectedState,
      code_challenge: await openid.calculatePKCECodeChallenge(checks.pkceCodeVerifier),
      code_challenge_method: "S256",
      ...parameters,
    });
    const finish = (location, changes, more) =>
      openid.authorizationCodeGrant(config, new URL(location), { ...checks, ...changes }, more);
    return { url: page.href, finish };
  }
  return {
    config,
    id: config.clientMetadata().client_id,
    start,
    /** Goes through the whole flow in a browser that is signed in, and resolves with the tokens. */
    async connect(theirs, fields, parameters) {
      const flow = await start(parameters);
      return flow.finish((await consent(theirs, flow.url, fields)).location);
    },
    refresh: ({ refresh_token }, more) => openid.refreshTokenGrant(config, refresh_token, more),
    revoke: (token) => openid.tokenRevocation(config, token),
  };
}
