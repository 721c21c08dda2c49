import { isDeepStrictEqual } from "node:util";
import { Failure, settlesWithin, unlessAborted } from "@toolyard/base";
import { allowsTool, type Catalog, mightOwn, qualify, type ServerNames, suggest } from "@toolyard/catalog";
import type { ServerConfig } from "@toolyard/config";
import type { ListKind } from "@toolyard/mcp";
import { conversationIdOf } from "@toolyard/upstream";
import type { Principal } from "../../identity/principal.ts";
import type { Profile } from "../../identity/profiles.ts";
import { PLACEHOLDERS, type Server } from "../state/server.ts";
import type { Servers } from "../state/servers.ts";
import { secretsNeeded, signInNeeded } from "../state/sign-in-needed.ts";
import { changedLists } from "./list-changes.ts";
import type { CallOrigin } from "./origin.ts";
import type { ServerSelection } from "./selection.ts";

/**
 * Some clients list once and never again, so a list waits for servers that have only just been
 * started: briefly when there is something to show already, and longer when there is nothing.
 */
const BRIEF_WAIT_MS = 1500;
const LONG_WAIT_MS = 10_000;

export interface RouteOptions extends CallOrigin {
  /** Shows this server alone, with no prefix on its names. */
  onlyServer?: string;
  /** Narrows the caller's selection by this profile too. */
  profile?: string;
  /** Where the caller reaches the gateway. */
  baseUrl?: string;
  /** Whether the client can show MCP Apps. */
  hasUi?: boolean;
  /** Whether the client is the console, where a person waits for as long as an approval takes. */
  isConsole?: boolean;
}

/** The servers as one caller sees them on one route. Anything else does not exist for that caller. */
export class View {
  readonly route: RouteOptions;
  principal: Principal;
  readonly #servers: Servers;
  #selection: ServerSelection;
  #watchers: Set<(before?: ServerSelection) => void> | undefined;

  constructor(servers: Servers, principal: Principal, selection: ServerSelection, route: RouteOptions) {
    this.#servers = servers;
    this.principal = principal;
    this.#selection = selection;
    this.route = route;
  }

  get onlyServer(): string | undefined {
    return this.route.onlyServer;
  }

  get conversationId(): string | undefined {
    return this.route.conversation && conversationIdOf(this.route.conversation);
  }

  get profiles(): readonly Profile[] {
    return this.#selection.profiles;
  }

  /** The values of the caller's secrets, for masking. */
  get secrets(): string[] {
    return this.#selection.keyring.secrets.map(({ value }) => value);
  }

  get servers(): Server[] {
    return this.onlyServer === undefined
      ? [...this.#selection.servers.values()]
      : [this.get(this.onlyServer)];
  }

  get catalog(): Catalog {
    return this.onlyServer === undefined ? this.#selection.catalog : this.catalogOf(this.onlyServer);
  }

  /** Whether every server has been listed, and none has anything for this caller. */
  get isEmpty(): boolean {
    const isKnown = this.servers.every(({ listing, tracker }) => listing || !tracker);
    return isKnown && Object.values(this.catalog.lists).every((list) => list.length === 0);
  }

  catalogOf(name: string): Catalog {
    return this.#selection.catalogOf(this.find(name));
  }

  listingOf(server: Server): Server["listing"] {
    return this.#selection.listingOf(server);
  }

  /** The profiles that apply to a server, if it is in the view. */
  profilesFor(name: string): readonly Profile[] | undefined {
    const server = this.find(name);
    return server && this.#selection.profilesFor(server);
  }

  /** Whether the caller may use a tool of that name, listed or not. */
  allows(server: string, tool: string): boolean {
    return this.profilesFor(server)?.every((rules) => allowsTool(rules, this.namesOf(server))(tool)) ?? false;
  }

  namesOf(server: string): ServerNames {
    return this.#servers.namesOf(server);
  }

  find(name: string): Server | undefined {
    return this.#selection.servers.get(name);
  }

  get(name: string): Server {
    const server = this.find(name);
    if (server) return server;
    throw new Failure(
      "not_found",
      `There is no server "${name}".${suggest(name, this.#selection.servers.keys())}`,
    );
  }

  replace(principal: Principal, selection: ServerSelection): void {
    const before = this.#selection;
    [this.principal, this.#selection] = [principal, selection];
    for (const watcher of this.#watchers ?? []) watcher(before);
  }

  /** The catalog, for listing. Lists that have gone stale are read again in the background. */
  async currentCatalog(): Promise<Catalog> {
    const shown = this.servers;
    for (const { tracker } of shown) tracker?.refreshIfStale();
    for (;;) {
      const awaited = shown.flatMap(({ tracker, listing }) => (tracker?.starting && !listing ? tracker : []));
      const maxWaitMs = shown.some(({ listing }) => listing) ? BRIEF_WAIT_MS : LONG_WAIT_MS;
      const wait = Math.max(...awaited.map(({ createdAt }) => createdAt + maxWaitMs - Date.now()));
      if (wait <= 0) return this.catalog;
      await settlesWithin(Promise.race(awaited.map(({ starting }) => starting)), wait);
    }
  }

  /** The catalog of `onlyServer`, after its first discovery. Rejects with the reason if it has no lists. */
  async serverCatalog(signal: AbortSignal): Promise<Catalog> {
    const [server] = this.servers;
    server?.tracker?.refreshIfStale();
    const starting = server?.tracker?.starting;
    if (starting) await unlessAborted(starting, signal);
    if (server) this.#checkUsable(server);
    return this.catalog;
  }

  /** Looks a name up. If a server that is still starting could own the name, this waits for that server. */
  async lookUp<Found>(
    name: string | undefined,
    findIn: (catalog: Catalog) => Found | undefined,
    signal: AbortSignal,
  ): Promise<Found | undefined> {
    for (;;) {
      const found = findIn(this.catalog);
      if (found !== undefined) return found;
      const candidates = this.servers.filter(({ entry: { config } }) => {
        const isBare = this.onlyServer !== undefined || name === undefined;
        return isBare || (config && mightOwn(config, name, this.#servers.names));
      });
      for (const { tracker } of candidates) if (tracker?.state === "idle") tracker.refreshIfStale();
      const starting = candidates.flatMap(({ tracker }) => tracker?.starting ?? []);
      if (starting.length === 0) {
        const [server, other] = candidates;
        const isNamed = this.onlyServer !== undefined || (name !== undefined && server?.entry.config?.prefix);
        if (server && !other && isNamed) this.#checkUsable(server);
        return undefined;
      }
      await unlessAborted(Promise.race(starting), signal);
    }
  }

  /** A single server that cannot be reached is an error, not an empty list. */
  requireReachable(): void {
    if (this.onlyServer !== undefined) requireListing(this.get(this.onlyServer));
  }

  /** Throws if the caller must first sign in to the server or set a secret for it. */
  requireCredentials(server: Server): void {
    if (!server.credentialNeed || !server.entry.config) return;
    const { credentialNeed, tracker, name, missingSecrets, error = "" } = server;
    if (credentialNeed === "secret needed")
      throw secretsNeeded(this.principal, name, missingSecrets, this.route.baseUrl);
    tracker?.refreshSoon();
    throw signInNeeded(this.principal, server.entry.config, error, this.route.baseUrl);
  }

  /** The server that listed a placeholder of this name, while it lacked the caller's credential. */
  findByPlaceholder(name: unknown): Server | undefined {
    const nameOf = (config: ServerConfig, tool: string): string =>
      this.onlyServer === undefined
        ? qualify({ ...config, prefix: true }, tool, this.#servers.names).name
        : tool;
    return this.servers.find(
      ({ entry: { config } }) =>
        config?.credentials && Object.values(PLACEHOLDERS).some((tool) => nameOf(config, tool.name) === name),
    );
  }

  /** Throws if a name is missing from the catalog because its tool is held. */
  requireNotHeld(name: string): void {
    for (const { heldTools, entry } of this.servers) {
      const { config } = entry;
      const isMeant = (tool: string): boolean =>
        config !== undefined &&
        this.allows(config.name, tool) &&
        name === (this.onlyServer === undefined ? qualify(config, tool, this.#servers.names).name : tool);
      if (heldTools.some(isMeant))
        throw new Failure(
          "conflict",
          `Tool "${name}" is new or has changed, and is held until an admin accepts it.`,
        );
    }
  }

  watchLists(listener: (kind: ListKind) => void): () => void {
    let announced = this.catalog;
    const onChange = (before = this.#selection): void => {
      const kinds = new Set(changedLists(announced, this.catalog));
      // A profile's pinned tools and discovery mode also change the list of tools.
      if (!isDeepStrictEqual(before.profiles, this.profiles)) kinds.add("tools");
      announced = this.catalog;
      for (const kind of kinds) listener(kind);
    };
    return this.watch(onChange);
  }

  /** `onChange` is called whenever the servers or the caller's rights may have changed. */
  watch(onChange: (before?: ServerSelection) => void): () => void {
    const stop = this.#servers.watch(onChange);
    this.#watchers = (this.#watchers ?? new Set()).add(onChange);
    return () => {
      stop();
      this.#watchers?.delete(onChange);
    };
  }

  #checkUsable(server: Server): void {
    this.requireCredentials(server);
    requireListing(server);
  }
}

function requireListing({ name, listing, state, error }: Server): void {
  if (listing) return;
  if (state === "down" && error) throw new Failure("unavailable", error);
  throw new Failure("unavailable", `Server "${name}" is ${state}${error ? `: ${error}` : "."}`);
}
