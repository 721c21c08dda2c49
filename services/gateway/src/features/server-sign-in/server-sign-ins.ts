import { Failure } from "@toolyard/base";
import type { ServerConfig, Variables } from "@toolyard/config";
import {
  type Callback,
  type Grant,
  Grants,
  type OAuthServer,
  ProtectedResource,
  SignIns,
  type SignOut,
  usesOAuth,
} from "@toolyard/oauth-client";
import { type Sealer, type Store, Vault } from "@toolyard/store";
import type { Audit } from "../../core/identity/audit.ts";
import type { Authenticator } from "../../core/identity/authenticator.ts";
import { EVERYONE } from "../../core/identity/keyrings.ts";
import { type Principal, requireScope } from "../../core/identity/principal.ts";
import type { User } from "../../core/identity/users.ts";
import type { Servers } from "../../core/servers/state/servers.ts";
import { signInLink } from "../../core/servers/state/sign-in-needed.ts";
import type { Views } from "../../core/servers/views/views.ts";
import { endGrantsFor } from "./end-grants.ts";
import { type SignInStatus, signInStatusOf } from "./status.ts";

/** Who started a sign-in. If it is bound, only that same person can finish it. */
export interface SignInStarter {
  credential: string;
  isBound: boolean;
}

export interface ServerSignInsDeps {
  store: Store;
  sealer: Sealer;
  variables: Variables;
  authenticator: Authenticator;
  grants: Grants;
  servers: Servers;
  views: Views;
  audit: Audit;
}

export type ServerSignIns = ReturnType<typeof createServerSignIns>;

/** Signs people in to and out of the servers that they may use. */
export function createServerSignIns(deps: ServerSignInsDeps) {
  const { authenticator, audit, grants, servers, store, sealer, views, variables } = deps;
  const flow = new SignIns<SignInStarter>(store, new Vault(store, sealer), grants);

  /** The caller's sign-in to the server `onlyServer` or, without that, to every server that has a sign-in. */
  async function statuses(principal: Principal, onlyServer?: string): Promise<SignInStatus[]> {
    if (onlyServer !== undefined) await serverOf(principal, onlyServer);
    const view = await views.open(principal, { onlyServer });
    const perServer = view.servers.map(async ({ entry: { config }, state }) => {
      if (!usesOAuth(config) || state === "skipped" || state === "disabled") return [];
      const grant = Grants.among(await grants.of(holderOf(principal, config)), resourceOf(config));
      return signInStatusOf(config, grant, state === "sign-in needed");
    });
    return (await Promise.all(perServer)).flat();
  }

  /** Resolves with the URL of the issuer's sign-in page. */
  async function start(
    principal: Principal,
    name: string,
    redirectUri: string,
    isBound: boolean,
  ): Promise<string> {
    const server = await manageableServer(principal, name);
    // The server's 401 says where its metadata is, and which scopes it wants.
    await servers.find(name)?.tracker?.refresh();
    const starter = { credential: principal.credential, isBound };
    return flow.start(resourceOf(server), holderOf(principal, server), redirectUri, starter);
  }

  async function link(principal: Principal, name: string, baseUrl: string): Promise<string> {
    await manageableServer(principal, name);
    return signInLink(principal, name, baseUrl);
  }

  /** `finisher` is the person who brought the callback, if they are known. */
  async function finish(
    callback: Callback,
    finisher: Principal | undefined,
  ): Promise<{ grant: Grant; starter: Principal }> {
    const { grant, starter } = await flow.finish(callback, async ({ credential, isBound }, name) => {
      const starter = await authenticator.principalOf(credential);
      if (finisher ? finisher.person !== starter.person : isBound) {
        throw new Failure("forbidden", "This sign-in was started by someone else, or in another browser.");
      }
      return { protectedResource: resourceOf(await manageableServer(starter, name)), starter };
    });
    await audit.recordChange(starter, "server.sign-in", grant.server, {
      issuer: grant.issuer.issuer,
      scopes: grant.scopes,
    });
    return { grant, starter };
  }

  /** A person's own grant can be removed even when its server is gone, or hidden from them. */
  async function signOut(principal: Principal, name: string, revokes: boolean): Promise<SignOut> {
    const isOwn = (await grants.of(principal.person)).some((grant) => grant.server === name);
    const holder = isOwn ? principal.person : holderOf(principal, await manageableServer(principal, name));
    return endGrant(principal, name, holder, revokes);
  }

  /** Ends all of a person's grants, at their issuers too. One that cannot be revoked is still deleted. */
  async function signOutEverywhere({ id, name }: User, by: Principal): Promise<void> {
    const held = await grants.of(id);
    await Promise.all(held.map(({ server }) => endGrant(by, server, id, true, name)));
    await grants.clear(id);
  }

  /** A server that is later added under the same name starts with nobody signed in. */
  async function signEveryoneOut(
    name: string,
    server: ServerConfig | undefined,
    by: Principal,
  ): Promise<void> {
    const ended = await endGrantsFor({ grants, flow, variables }, name, server);
    if (ended.removed > 0) await audit.recordChange(by, "server.sign-out", name, { grants: ended });
  }

  async function endGrant(
    by: Principal,
    name: string,
    holder: string,
    revokes: boolean,
    user?: string,
  ): Promise<SignOut> {
    const server = servers.find(name)?.entry.config;
    const protectedResource = revokes && usesOAuth(server) ? resourceOf(server) : undefined;
    const outcome = await flow.signOut(name, holder, protectedResource);
    if (outcome.hadGrant)
      await audit.recordChange(by, "server.sign-out", name, { revoked: outcome.revoked, user });
    return outcome;
  }

  function resourceOf(server: OAuthServer): ProtectedResource {
    return new ProtectedResource(server, variables);
  }

  async function manageableServer(principal: Principal, name: string): Promise<OAuthServer> {
    const server = await serverOf(principal, name);
    if (server.oauth.grant === "shared") requireScope(principal, "admin");
    return server;
  }

  async function serverOf(principal: Principal, name: string): Promise<OAuthServer> {
    requireScope(principal, "call");
    const { config } = (await views.open(principal, { onlyServer: name })).get(name).entry;
    if (usesOAuth(config)) return config;
    throw new Failure(
      "invalid",
      `Server "${name}" has no sign-in. That takes a URL, with no Authorization header and no "oauth.disabled".`,
    );
  }

  return { statuses, start, link, finish, signOut, signOutEverywhere, signEveryoneOut };
}

function holderOf({ person }: Principal, { oauth }: OAuthServer): string {
  return oauth.grant === "shared" ? EVERYONE : person;
}
