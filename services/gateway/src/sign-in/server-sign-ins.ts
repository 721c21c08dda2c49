import { Failure } from "@toolyard/base";
import type { Variables } from "@toolyard/config";
import {
  type Callback,
  type Grant,
  Grants,
  type OAuthServer,
  ProtectedResource,
  type SignIns,
  type SignOut,
  usesOAuth,
} from "@toolyard/oauth-client";
import { EVERYONE } from "../access/keyrings.ts";
import { type Principal, requireScope } from "../access/principal.ts";
import type { Parts } from "../parts.ts";
import { linkFor } from "./locked.ts";
import { type SignInStatus, statusOf } from "./status.ts";

/** Who started a sign-in, and whether its finisher must show that they are the same person. */
export interface Starter {
  credential: string;
  isBound: boolean;
}

/** People's sign-ins to the servers that they may use. */
export class ServerSignIns {
  readonly #parts: Parts;
  readonly #flow: SignIns<Starter>;
  readonly #variables: Variables;

  constructor(parts: Parts, flow: SignIns<Starter>, variables: Variables) {
    this.#parts = parts;
    this.#flow = flow;
    this.#variables = variables;
  }

  /** With no `only`, of every server that could be signed in to. */
  async statuses(principal: Principal, only?: string): Promise<SignInStatus[]> {
    if (only !== undefined) await this.#serverOf(principal, only);
    const view = await this.#parts.views.open(principal, { only });
    const statuses = view.servers.map(async ({ entry: { config }, state }) => {
      if (!usesOAuth(config) || state === "skipped" || state === "disabled") return [];
      const grants = await this.#parts.team.grants.of(holderOf(principal, config));
      const grant = Grants.among(grants, new ProtectedResource(config, this.#variables));
      return statusOf(config, grant, state === "sign-in needed");
    });
    return (await Promise.all(statuses)).flat();
  }

  /** Resolves with the issuer's page. */
  async start(principal: Principal, name: string, redirectUri: string, isBound: boolean): Promise<string> {
    const server = await this.#managed(principal, name);
    // Its refusal says where its metadata is, and which scopes it wants.
    await this.#parts.servers.find(name)?.tracker?.refresh();
    const starter = { credential: principal.credential, isBound };
    return this.#flow.start(
      new ProtectedResource(server, this.#variables),
      holderOf(principal, server),
      redirectUri,
      starter,
    );
  }

  async link(principal: Principal, name: string, baseUrl: string): Promise<string> {
    await this.#managed(principal, name);
    return linkFor(principal, name, baseUrl);
  }

  /** `finisher` is whoever is known to have brought the callback. */
  async finish(
    callback: Callback,
    finisher: Principal | undefined,
  ): Promise<{ grant: Grant; starter: Principal }> {
    const { team, audit } = this.#parts;
    const { grant, starter } = await this.#flow.finish(callback, async ({ credential, isBound }, name) => {
      const starter = await team.identities.of(credential);
      if (finisher ? finisher.person !== starter.person : isBound) {
        throw new Failure("forbidden", "This sign-in was started by someone else, or in another browser.");
      }
      return { site: new ProtectedResource(await this.#managed(starter, name), this.#variables), starter };
    });
    await audit.change(starter, "server.sign-in", grant.server, {
      issuer: grant.issuer.issuer,
      scopes: grant.scopes,
    });
    return { grant, starter };
  }

  /** A person's own grant can be removed even when its server is gone, or hidden from them. */
  async signOut(principal: Principal, name: string, revokes: boolean): Promise<SignOut> {
    const { team, servers } = this.#parts;
    const isOwn = (await team.grants.of(principal.person)).some((grant) => grant.server === name);
    const holder = isOwn ? principal.person : holderOf(principal, await this.#managed(principal, name));
    const server = servers.find(name)?.entry.config;
    const site = revokes && usesOAuth(server) ? new ProtectedResource(server, this.#variables) : undefined;
    const outcome = await this.#flow.signOut(name, holder, site);
    if (outcome.hadGrant)
      await this.#parts.audit.change(principal, "server.sign-out", name, { revoked: outcome.revoked });
    return outcome;
  }

  async #managed(principal: Principal, name: string): Promise<OAuthServer> {
    const server = await this.#serverOf(principal, name);
    if (server.oauth.grant === "shared") requireScope(principal, "admin");
    return server;
  }

  async #serverOf(principal: Principal, name: string): Promise<OAuthServer> {
    requireScope(principal, "call");
    const { config } = (await this.#parts.views.open(principal, { only: name })).get(name).entry;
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
