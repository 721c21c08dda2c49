import { text } from "node:stream/consumers";
import { shellWord } from "@toolyard/config/basics";
import * as openid from "openid-client";
import { bodyOf, type ClientFlags, gatewayUrlOf, withApi } from "../../client/api-client.ts";
import { openCallbackPort } from "../../client/callback-port.ts";
import { checkedToken } from "../../client/credentials.ts";
import { forgetLogin, type Login, readLogin, saveLogin } from "../../client/login.ts";
import { loginOf, oauthClientOf, reasonOf } from "../../client/oauth.ts";
import { isPlainHttp, readAdvertised } from "../../client/resource-metadata.ts";
import { baseUrlOf } from "../../options/gateway-url.ts";
import { hasBrowser, openBrowser } from "../../output/browser.ts";
import { UsageError } from "../../output/exit.ts";
import { print, printJson, table, warn } from "../../output/print.ts";

/** The gateway gives those of these that the person has and allows. */
const SCOPE = "call approve admin";

export async function login(given: string, flags: { browser: boolean; token?: string }): Promise<void> {
  const url = baseUrlOf(given.includes("://") ? given : `https://${given}`, "The gateway's URL");
  if (isPlainHttp(url)) warn(`${url} has no TLS, so your token will cross the network unencrypted.`);
  const fresh =
    flags.token === undefined
      ? await signIn(url, flags.browser && hasBrowser())
      : { url, token: await tokenIn(flags.token) };
  const { name } = await withApi({ url, token: fresh.token }, (api) => bodyOf(api.me.$get()));
  const earlier = readLoginIfWhole();
  await saveLogin(fresh);
  await revoke(earlier);
  print(`Signed in to ${url} as ${name}. To add it to an AI client, run: toolyard connect`);
  if (process.env.TOOLYARD_URL) warn("TOOLYARD_URL is set, and commands use it rather than this sign-in.");
}

export async function logout(): Promise<void> {
  const current = readLoginIfWhole();
  await forgetLogin();
  await revoke(current);
  print(current ? `Signed out of ${current.url}.` : "You were not signed in.");
}

export async function whoami(flags: ClientFlags): Promise<void> {
  const url = gatewayUrlOf(flags);
  const me = await withApi(flags, (api) => bodyOf(api.me.$get()));
  if (flags.json) return printJson({ url, ...me });
  const rows = [
    ["Gateway", url ?? "none, so commands use this machine's own files"],
    ["Name", me.name],
    ["Scopes", me.scopes.join(", ")],
    ["Profiles", me.profiles.join(", ") || "none"],
  ];
  print(table(rows));
}

async function signIn(url: string, usesBrowser: boolean): Promise<Login> {
  const advertised = await readAdvertised(url);
  if (advertised.url !== url)
    throw new UsageError(
      `This gateway signs people in at its public URL. Run: toolyard login ${shellWord(advertised.url)}`,
    );
  if (!advertised.isOwnAuthorizationServer)
    throw new UsageError(
      `This gateway leaves sign-in to its identity provider. Make a token at ${url}/#/account, and run: toolyard login ${shellWord(url)} --token -`,
    );
  const client = oauthClientOf(url);
  try {
    return loginOf(url, await (usesBrowser ? signInHere(client) : signInElsewhere(client)));
  } catch (error) {
    throw new Error(`You were not signed in: ${reasonOf(error)}`);
  }
}

async function signInHere(client: openid.Configuration): Promise<openid.TokenEndpointResponse> {
  const callback = await openCallbackPort(0);
  try {
    const checks = { expectedState: openid.randomState(), pkceCodeVerifier: openid.randomPKCECodeVerifier() };
    const redirectUri = `http://127.0.0.1:${callback.port}/callback`;
    const page = openid.buildAuthorizationUrl(client, {
      redirect_uri: redirectUri,
      scope: SCOPE,
      state: checks.expectedState,
      code_challenge: await openid.calculatePKCECodeChallenge(checks.pkceCodeVerifier),
      code_challenge_method: "S256",
    });
    const finishing = callback.receive(checks.expectedState, (query) =>
      openid.authorizationCodeGrant(client, new URL(`${redirectUri}?${new URLSearchParams(query)}`), checks),
    );
    print(`To sign in, open:\n\n${page.href}\n`);
    void openBrowser(page.href);
    return await finishing;
  } finally {
    callback.close();
  }
}

async function signInElsewhere(client: openid.Configuration): Promise<openid.TokenEndpointResponse> {
  const started = await openid.initiateDeviceAuthorization(client, { scope: SCOPE });
  print(
    `To sign in, open this on any device, and check that it shows ${started.user_code}:\n\n${started.verification_uri_complete}\n`,
  );
  return openid.pollDeviceAuthorizationGrant(client, { ...started, interval: 1 });
}

async function tokenIn(flag: string): Promise<string> {
  if (flag !== "-") return checkedToken(flag);
  if (!process.stdin.isTTY) return checkedToken(await text(process.stdin));
  return checkedToken(await (await import("../../output/prompts.ts")).askForSecret("Your token"));
}

/** A damaged file must not stand in the way of replacing or removing it. */
function readLoginIfWhole(): Login | undefined {
  try {
    return readLogin();
  } catch {
    return undefined;
  }
}

/** A token that the person gave may be in use elsewhere, and so is left as it is. */
async function revoke(ended: Login | undefined): Promise<void> {
  if (!ended?.refreshToken) return;
  await openid.tokenRevocation(oauthClientOf(ended.url), ended.refreshToken).catch((error) => {
    warn(
      `Your sign-in to ${ended.url} was not revoked there (${reasonOf(error)}). Revoke it in that console.`,
    );
  });
}
