import { EventEmitter } from "node:events";
import { isDeepStrictEqual } from "node:util";
import { Failure } from "@toolyard/base";
import {
  type Catalog,
  type Listing,
  mergeCatalog,
  type NameRules,
  namesOf,
  type ServerNames,
  suggest,
} from "@toolyard/catalog";
import { personalSecretsOf } from "@toolyard/config";
import { usesOAuth } from "@toolyard/oauth-client";
import { fingerprint } from "@toolyard/upstream";
import type { Keyring } from "../../identity/keyrings.ts";
import { PersonalServers } from "./personal-servers.ts";
import { Server, type ServerOrNodeEntry } from "./server.ts";
import { MANIFEST_CHANNEL } from "./stored-manifests.ts";
import { ServerTracker, type TrackerOptions } from "./tracker.ts";
import { missingSecretsOf, unavailableReasonOf } from "./unavailable-reason.ts";

export interface ServersOptions extends Omit<TrackerOptions, "onChange"> {
  names: NameRules;
}

/** The configured servers, in their order, and the catalog that they make together. */
export class Servers {
  readonly names: NameRules;
  readonly personal: PersonalServers;
  /** The catalog for a caller with no profile and no credentials. It is merged from `listings`. */
  catalog: Catalog;
  listings: Listing[] = [];
  /** Goes up at every change, so that views know when to rebuild their catalogs. */
  generation = 0;
  /** Whether any server could use a caller's grant or secret. */
  usesCredentials = false;
  /** Whether any entry has `max_result_tokens`. */
  hasResultBudgets = false;
  nodeOwners: ReadonlySet<string> = new Set();
  readonly #options: ServersOptions;
  readonly #events = new EventEmitter().setMaxListeners(0);
  #byName = new Map<string, Server>();
  #nodesByKey = new Map<string | undefined, Server>();
  #loggedWarnings = new Set<string>();

  constructor(options: ServersOptions) {
    this.#options = options;
    this.names = options.names;
    this.catalog = mergeCatalog([], options.names);
    this.personal = new PersonalServers({ ...options, onChange: () => this.#announce() });
  }

  all(): Server[] {
    return [...this.#byName.values()];
  }

  find(name: string): Server | undefined {
    return this.#byName.get(name);
  }

  /** The names by which a profile's patterns can refer to a server and to its tools. */
  namesOf(name: string): ServerNames {
    const config = this.find(name)?.entry.config;
    return config ? namesOf(config, this.names) : { name };
  }

  nodeByKey(key: string): Server | undefined {
    return this.#nodesByKey.get(key);
  }

  /** What is wrong with a server's lists, or with where it runs. */
  warningsOf({ warnings, tracker, entry: { config } }: Server): string[] {
    return config && tracker ? [...warnings, ...this.#options.dispatcher.warningsAbout(config)] : warnings;
  }

  byFingerprint(key: string): Server | undefined {
    return this.#withPersonal().find(({ tracker }) => tracker?.fingerprint === key);
  }

  get(name: string): Server {
    const server = this.find(name);
    if (server) return server;
    throw new Failure("not_found", `There is no server "${name}".${suggest(name, this.#byName.keys())}`);
  }

  /** The server as it runs with the keyring's credentials. */
  personalise(base: Server, keyring: Keyring): { server: Server; restored?: Promise<void> } {
    const { config } = base.entry;
    const credentials = config && (base.tracker || base.credentialNeed) && keyring.credentialsFor(config);
    if (!config || !credentials) return { server: base };
    const missing = missingSecretsOf({ ...config, credentials });
    return missing
      ? { server: new Server(base.entry, missing) }
      : this.personal.of(base, config, credentials);
  }

  listsChanged(name: string, holder: string | undefined): void {
    for (const { tracker, entry } of this.#withPersonal()) {
      if (entry.name === name && entry.config?.credentials?.holder === holder) tracker?.refreshSoon();
    }
  }

  /** Replaces the servers. A server whose connection settings did not change keeps its connections. */
  async apply(entries: ServerOrNodeEntry[]): Promise<void> {
    const servers = await Promise.all(entries.map((entry) => this.#serverFor(entry)));
    const inUse = new Set(servers.map(({ tracker }) => tracker));
    for (const { tracker } of this.all()) {
      if (!tracker || inUse.has(tracker)) continue;
      tracker.stop();
      this.#options.dispatcher.retire(tracker.fingerprint);
    }
    this.#byName = new Map(servers.map((server) => [server.name, server]));
    this.#nodesByKey = new Map(servers.map((server) => [server.entry.node?.key, server]));
    this.nodeOwners = new Set(entries.flatMap(({ node }) => node?.owner.person ?? []));
    this.usesCredentials = entries.some(
      ({ config }) => config && (usesOAuth(config) || personalSecretsOf(config).length > 0),
    );
    this.hasResultBudgets = entries.some(({ config }) => config?.maxResultTokens);
    this.personal.dropChanged((name) => this.find(name));
    this.#rebuild();
    for (const tracker of this.#options.longLived ? inUse : []) {
      if (tracker?.state === "idle") void tracker.refresh();
    }
  }

  /** From now on, loads the lists and acceptances that other processes save in the store. */
  async followOtherProcesses(): Promise<void> {
    await this.#options.acceptedDefinitions.onAccepted((name) => this.reloadAccepted(name));
    await this.#options.store.subscribe(MANIFEST_CHANNEL, (key) =>
      Promise.all(
        this.#withPersonal().map(({ tracker }) => tracker?.fingerprint === key && tracker.reloadStored()),
      ),
    );
  }

  async reloadAccepted(name: string): Promise<void> {
    await Promise.all(
      this.#withPersonal().map((server) => server.name === name && server.tracker?.reloadAccepted()),
    );
  }

  /** A server that could not be started may work on the worker that has joined. */
  workersChanged(joined: boolean): void {
    for (const { tracker, entry } of joined ? this.#withPersonal() : []) {
      if (entry.config?.transport === "stdio" && tracker?.state !== "ready") tracker?.retry();
    }
    this.#logWarnings();
  }

  watch(watcher: () => void): () => void {
    this.#events.on("change", watcher);
    return () => this.#events.off("change", watcher);
  }

  stop(): void {
    for (const { tracker } of this.#withPersonal()) tracker?.stop();
  }

  #withPersonal(): Server[] {
    return [...this.all(), ...this.personal.servers()];
  }

  async #serverFor(entry: ServerOrNodeEntry): Promise<Server> {
    const current = this.find(entry.name);
    if (!entry.config) return new Server(entry, { state: "invalid", error: entry.error });
    if (entry.manifest) return current?.entry === entry ? current : new Server(entry, { state: "ready" });
    const reason = unavailableReasonOf(entry.config, this.names, this.#options.dispatcher);
    if (reason) return new Server(entry, reason);
    if (current?.tracker?.fingerprint === fingerprint(entry.config)) {
      return isDeepStrictEqual(entry, current.entry) ? current : new Server(entry, current.tracker);
    }
    const tracker = new ServerTracker(entry.config, { ...this.#options, onChange: () => this.#rebuild() });
    const isSameOne = current?.entry.node?.key === entry.node?.key;
    await tracker.restore(isSameOne ? current?.tracker?.manifest : undefined);
    return new Server(entry, tracker);
  }

  #rebuild(): void {
    const listings = this.all().flatMap(
      (server) => (server.entry.node?.shared !== false && server.listing) || [],
    );
    if (!isSameList(listings, this.listings)) {
      this.listings = listings;
      this.catalog = mergeCatalog(listings, this.names);
    }
    this.#announce();
    if (this.#options.longLived) this.#logWarnings();
  }

  #announce(): void {
    this.generation++;
    this.#events.emit("change");
  }

  /** The catalog is rebuilt often, so each warning is logged only when it first appears. */
  #logWarnings(): void {
    const notes = this.all().flatMap((server) => {
      const texts = server.state === "skipped" ? [`is skipped. ${server.error}`] : this.warningsOf(server);
      return texts.map((text) => ({ server: server.name, text }));
    });
    const logged = this.#loggedWarnings;
    this.#loggedWarnings = new Set();
    for (const note of [...notes, ...this.catalog.notes]) {
      const key = JSON.stringify(note);
      this.#loggedWarnings.add(key);
      if (!logged.has(key)) this.#options.log.warn({ server: note.server }, note.text);
    }
  }
}

export function isSameList(a: Listing[], b: Listing[]): boolean {
  return a.length === b.length && a.every((listing, index) => listing === b[index]);
}
