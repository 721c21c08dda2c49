import { Failure, objectOf, stringOf } from "@toolyard/base";
import { showsServer } from "@toolyard/catalog";
import { isLoopback } from "@toolyard/http-server";
import type { StorageQuota, Store } from "@toolyard/store";
import type { Context } from "hono";
import type { Client, Provider } from "oidc-provider";
import type { OidcProvider } from "../../core/identity/oidc-provider.ts";
import type { Profiles } from "../../core/identity/profiles.ts";
import type { Views } from "../../core/servers/views/views.ts";
import type { BrowserSessions } from "../../inbound/auth/browser-sessions.ts";
import { baseOf, messagePage, signInPage } from "../../inbound/auth/pages.ts";
import type { AddClient } from "../../inbound/http/client.ts";
import type { AppEnv } from "../../inbound/http/context.ts";
import type { Records } from "./adapter.ts";
import { countRequest } from "./anonymous-limits.ts";
import { findClient, readAuthorizationRequest } from "./authorization-request.ts";
import { mayConnect } from "./connections.ts";
import { type ConsentQuestion, consentPage, faultPage, userCodePage } from "./consent-page.ts";
import { CLI_CLIENT_ID } from "./metadata.ts";
import { USED_REGISTRATION_MS } from "./registrations.ts";

const DENIED = "The person did not allow it.";

export interface ConsentDeps extends Records {
  store: Store;
  quota: StorageQuota;
  sessions: BrowserSessions;
  profiles: Profiles;
  views: Views;
  provider?: OidcProvider;
  addClient: AddClient;
}

type Handler = (c: Context<AppEnv>) => Promise<Response>;

/** What the library needs in a code, to issue tokens for it. */
type Granted = { accountId: string; grantId: string; scope: string };

/** The pages on which a person lets a client in. They store nothing until then, so any replica serves any step. */
export function createConsent(deps: ConsentDeps, oauthOf: (issuer: string) => Provider) {
  const { store, quota, sessions, profiles, artifacts, registrations, connections } = deps;

  async function asVisitor(c: Context<AppEnv>, handle: Handler): Promise<Response> {
    const visitor = await sessions.principalOf(c);
    if (!visitor || !mayConnect(visitor)) {
      const notice = visitor
        ? 'This sign-in cannot connect a client. That takes a token of your own, with the scopes "call" and "approve" and no profile.'
        : "A client asks to use this gateway for you. First show who you are.";
      const here = c.req.path + new URL(c.req.url).search;
      return c.html(signInPage(c, deps.provider, here, notice), visitor ? 403 : 401);
    }
    await countRequest(store, visitor.person);
    c.set("principal", deps.addClient(c, visitor));
    return handle(c);
  }

  function questionAbout(c: Context<AppEnv>, client: Client, scope: string): ConsentQuestion {
    const { clientId, clientName = clientId } = client;
    const asked = clientId === CLI_CLIENT_ID ? scope.split(" ") : [];
    const extraScopes = c.var.principal.scopes.filter((own) => own !== "call" && asked.includes(own));
    return { clientId, clientName, extraScopes };
  }

  async function ask(c: Context<AppEnv>, question: ConsentQuestion): Promise<Response> {
    const view = await deps.views.open(c.var.principal);
    // A profile that shares no server with the person is of no use to them, and is not theirs to know of.
    const names = (await profiles.all())
      .filter(
        (one) =>
          one.name === question.profile ||
          view.servers.some(({ name }) => showsServer(one, view.namesOf(name))),
      )
      .map(({ name }) => name);
    return c.html(consentPage(question, c.var.principal, names));
  }

  /** Reads the form, and opens the connection if the person allowed it. */
  async function decide(
    c: Context<AppEnv>,
    client: Client,
    { clientId, clientName, extraScopes }: ConsentQuestion,
  ): Promise<Granted | undefined> {
    const [form, visitor] = [await c.req.parseBody(), c.var.principal];
    if (form.decision !== "allow") return undefined;
    if (form.person !== visitor.person)
      throw new Failure("conflict", `This browser is now signed in as ${visitor.name}. Load the page again.`);
    const profile = form.profile ? (await profiles.get(stringOf(form.profile))).name : undefined;
    if (clientId !== CLI_CLIENT_ID) {
      const [metadata, account] = [client.metadata(), { person: visitor.person, pool: "sign-ins" } as const];
      await quota.charge(account, JSON.stringify(metadata).length, USED_REGISTRATION_MS);
      await registrations.keep(clientId, metadata);
    }
    const scopes = ["call" as const, ...extraScopes.filter((scope) => form[scope])];
    const { id, owner } = await connections.open(visitor, { clientId, clientName, scopes, profile });
    // Some clients ask for offline_access when they refresh, which fails unless the code had it.
    return { accountId: owner, grantId: id, scope: [...scopes, "offline_access"].join(" ") };
  }

  async function authorize(c: Context<AppEnv>): Promise<Response> {
    const oauth = oauthOf(baseOf(c));
    const request = await readAuthorizationRequest(oauth, new URL(c.req.url).searchParams);
    const { client, redirectUri, codeChallenge, profile, fault, responseUrl } = request;
    if (fault) {
      const { protocol, hostname } = new URL(redirectUri);
      if (protocol === "http:" && isLoopback(hostname)) return c.redirect(responseUrl(fault), 303);
      return c.html(faultPage(fault.error_description, responseUrl(fault)), 400);
    }
    const question = { ...questionAbout(c, client, request.scope), redirectUri, profile };
    if (c.req.method !== "POST") return ask(c, question);
    const granted = await decide(c, client, question);
    if (!granted) return c.redirect(responseUrl({ error: "access_denied", error_description: DENIED }), 303);
    const checks = { redirectUri, codeChallenge, codeChallengeMethod: "S256", gty: "authorization_code" };
    const code = await new oauth.AuthorizationCode({ client, ...granted, ...checks }).save();
    return c.redirect(responseUrl({ code }), 303);
  }

  async function verifyDevice(c: Context<AppEnv>): Promise<Response> {
    const typed = c.req.query("user_code");
    if (!typed) return c.html(userCodePage());
    const code = await artifacts.findDeviceCode(typed);
    if (!code) return c.html(userCodePage("That code is wrong, has expired or has been used."), 404);
    const { clientId = "", userCode = "", params, deviceInfo } = code.payload;
    const client = await findClient(oauthOf(baseOf(c)), clientId);
    const device = { userCode: userCode.replace(/^..../, "$&-"), address: stringOf(objectOf(deviceInfo).ip) };
    const question = { ...questionAbout(c, client, stringOf(params?.scope)), device };
    if (c.req.method !== "POST") return ask(c, question);
    const granted = await decide(c, client, question);
    const decision = granted ?? { error: "access_denied", errorDescription: DENIED };
    if (!(await artifacts.decideDeviceCode(code.id, decision))) {
      if (granted) await connections.end(granted.grantId, "Its code had been used.");
      throw new Failure("conflict", "That code has been used.");
    }
    return c.html(messagePage(c, granted ? "Connected" : "Not connected", "You can close this page."));
  }

  return {
    authorize: (c: Context<AppEnv>) => asVisitor(c, authorize),
    verifyDevice: (c: Context<AppEnv>) => asVisitor(c, verifyDevice),
  };
}
