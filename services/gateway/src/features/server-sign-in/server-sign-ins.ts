import { Failure } from "@toolyard/base";
import type { Variables } from "@toolyard/config";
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
import type { Servers } from "../../core/servers/state/servers.ts";
import { signInLink } from "../../core/servers/state/sign-in-needed.ts";
import type { Views } from "../../core/servers/views/views.ts";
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

/** Signs people in to and out of the servers that they may use. */
export class ServerSignIns {
  readonly #deps: ServerSignInsDeps;
  readonly #flow: SignIns<SignInStarter>;

  constructor(deps: ServerSignInsDeps) {
    this.#deps = deps;
    this.#flow = new SignIns(deps.store, new Vault(deps.store, deps.sealer), deps.grants);
  }

  /** The caller's sign-in to the server `only` or, without that, to every server that has a sign-in. */
  async statuses(principal: Principal, only?: string): Promise<SignInStatus[]> {
    if (only !== undefined) await this.#serverOf(principal, only);
    const view = await this.#deps.views.open(principal, { onlyServer: only });
    const statuses = view.servers.map(async ({ entry: { config }, state }) => {
      if (!usesOAuth(config) || state === "skipped" || state === "disabled") return [];
      const grants = await this.#deps.grants.of(holderOf(principal, config));
      const grant = Grants.among(grants, new ProtectedResource(config, this.#deps.variables));
      return signInStatusOf(config, grant, state === "sign-in needed");
    });
    return (await Promise.all(statuses)).flat();
  }

  /** Resolves with the URL of the issuer's sign-in page. */
  async start(principal: Principal, name: string, redirectUri: string, isBound: boolean): Promise<string> {
    const server = await this.#manageableServer(principal, name);
    // The server's 401 says where its metadata is, and which scopes it wants.
    await this.#deps.servers.find(name)?.tracker?.refresh();
    const starter = { credential: principal.credential, isBound };
    return this.#flow.start(
      new ProtectedResource(server, this.#deps.variables),
      holderOf(principal, server),
      redirectUri,
      starter,
    );
  }

  async link(principal: Principal, name: string, baseUrl: string): Promise<string> {
    await this.#manageableServer(principal, name);
    return signInLink(principal, name, baseUrl);
  }

  /** `finisher` is the person who brought the callback, if they are known. */
  async finish(
    callback: Callback,
    finisher: Principal | undefined,
  ): Promise<{ grant: Grant; starter: Principal }> {
    const { authenticator, audit } = this.#deps;
    const { grant, starter } = await this.#flow.finish(callback, async ({ credential, isBound }, name) => {
      const starter = await authenticator.principalOf(credential);
      if (finisher ? finisher.person !== starter.person : isBound) {
        throw new Failure("forbidden", "This sign-in was started by someone else, or in another browser.");
      }
      return {
        protectedResource: new ProtectedResource(
          await this.#manageableServer(starter, name),
          this.#deps.variables,
        ),
        starter,
      };
    });
    await audit.recordChange(starter, "server.sign-in", grant.server, {
      issuer: grant.issuer.issuer,
      scopes: grant.scopes,
    });
    return { grant, starter };
  }

  /** A person's own grant can be removed even when its server is gone, or hidden from them. */
  async signOut(principal: Principal, name: string, revokes: boolean): Promise<SignOut> {
    const { grants, servers } = this.#deps;
    const isOwn = (await grants.of(principal.person)).some((grant) => grant.server === name);
    const holder = isOwn
      ? principal.person
      : holderOf(principal, await this.#manageableServer(principal, name));
    const server = servers.find(name)?.entry.config;
    const protectedResource =
      revokes && usesOAuth(server) ? new ProtectedResource(server, this.#deps.variables) : undefined;
    const outcome = await this.#flow.signOut(name, holder, protectedResource);
    if (outcome.hadGrant)
      await this.#deps.audit.recordChange(principal, "server.sign-out", name, { revoked: outcome.revoked });
    return outcome;
  }

  async #manageableServer(principal: Principal, name: string): Promise<OAuthServer> {
    const server = await this.#serverOf(principal, name);
    if (server.oauth.grant === "shared") requireScope(principal, "admin");
    return server;
  }

  async #serverOf(principal: Principal, name: string): Promise<OAuthServer> {
    requireScope(principal, "call");
    const { config } = (await this.#deps.views.open(principal, { onlyServer: name })).get(name).entry;
    if (usesOAuth(config)) return config;
    throw new Failure(
      "invalid",
      `Server "${name}" has no sign-in. That takes a URL, with no Authorization header and no "oauth.disabled".`,
    );
  }
}

function holderOf({ person }: Principal, { oauth }: OAuthServer): string {
  return oauth.grant === "shared" ? EVERYONE : person;
}
