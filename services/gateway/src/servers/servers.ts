import { EventEmitter } from "node:events";
import { isDeepStrictEqual } from "node:util";
import { Failure } from "@toolyard/base";
import { type Catalog, type Listing, mergeCatalog, type NameRules, suggest } from "@toolyard/catalog";
import { personalSecretsOf } from "@toolyard/config";
import { usesOAuth } from "@toolyard/oauth-client";
import { fingerprint } from "@toolyard/upstream";
import type { Keyring } from "../access/keyrings.ts";
import { excuseOf, lackOf } from "./excuses.ts";
import { isSameList } from "./selection.ts";
import { type Entry, Server } from "./server.ts";
import { onOfferChanged } from "./stored-offers.ts";
import { Tracker, type TrackerOptions } from "./tracker.ts";
import { Variants } from "./variants.ts";

export interface ServersOptions extends Omit<TrackerOptions, "onChange"> {
  names: NameRules;
}

/** The configured servers, in their order, and the catalog that they make together. */
export class Servers {
  readonly names: NameRules;
  readonly variants: Variants;
  /** As it is for a caller with no profile and no credentials, and what it is made of. */
  catalog: Catalog;
  listings: Listing[] = [];
  /** Goes up whenever anything may have changed for anyone. */
  generation = 0;
  /** Whether any server could use a caller's grant or secret. */
  takeCredentials = false;
  nodeOwners: ReadonlySet<string> = new Set();
  readonly #options: ServersOptions;
  readonly #events = new EventEmitter().setMaxListeners(0);
  #byName = new Map<string, Server>();
  #nodesByKey = new Map<string | undefined, Server>();
  #noted = new Set<string>();

  constructor(options: ServersOptions) {
    this.#options = options;
    this.names = options.names;
    this.catalog = mergeCatalog([], options.names);
    this.variants = new Variants({ ...options, onChange: () => this.#announce() });
  }

  all(): Server[] {
    return [...this.#byName.values()];
  }

  find(name: string): Server | undefined {
    return this.#byName.get(name);
  }

  nodeWith(key: string): Server | undefined {
    return this.#nodesByKey.get(key);
  }

  /** What is wrong with its lists, or with where it runs. */
  warningsOf({ warnings, tracker, entry: { config } }: Server): string[] {
    return config && tracker ? [...warnings, ...this.#options.dispatcher.warningsAbout(config)] : warnings;
  }

  withFingerprint(key: string): Server | undefined {
    return this.#everyones().find(({ tracker }) => tracker?.fingerprint === key);
  }

  get(name: string): Server {
    const server = this.find(name);
    if (server) return server;
    throw new Failure("not_found", `There is no server "${name}".${suggest(name, this.#byName.keys())}`);
  }

  /** The server as it is for the keyring's holder. */
  personalise(base: Server, keyring: Keyring): { server: Server; restored?: Promise<void> } {
    const { config } = base.entry;
    const credentials = config && (base.tracker || base.lock) && keyring.credentialsFor(config);
    if (!config || !credentials) return { server: base };
    const lack = lackOf({ ...config, credentials });
    return lack ? { server: new Server(base.entry, lack) } : this.variants.of(base, config, credentials);
  }

  listsChanged(name: string, holder: string | undefined): void {
    for (const { tracker, entry } of this.#everyones()) {
      if (entry.name === name && entry.config?.credentials?.holder === holder) tracker?.refreshSoon();
    }
  }

  /** Makes these the servers. One whose connection settings did not change is not disturbed. */
  async apply(entries: Entry[]): Promise<void> {
    const servers = await Promise.all(entries.map((entry) => this.#admit(entry)));
    const kept = new Set(servers.map(({ tracker }) => tracker));
    for (const { tracker } of this.all()) {
      if (!tracker || kept.has(tracker)) continue;
      tracker.stop();
      this.#options.dispatcher.retire(tracker.fingerprint);
    }
    this.#byName = new Map(servers.map((server) => [server.name, server]));
    this.#nodesByKey = new Map(servers.map((server) => [server.entry.node?.key, server]));
    this.nodeOwners = new Set(entries.flatMap(({ node }) => node?.owner.person ?? []));
    this.takeCredentials = entries.some(
      ({ config }) => config && (usesOAuth(config) || personalSecretsOf(config).length > 0),
    );
    this.variants.keepFor((name) => this.find(name));
    this.#rebuild();
    for (const tracker of this.#options.longLived ? kept : []) {
      if (tracker?.state === "idle") void tracker.refresh();
    }
  }

  /** Takes up the lists that other processes on the store read, for as long as it is open. */
  async followOthers(): Promise<void> {
    await this.#options.definitionPins.onAccepted((name) => this.reloadAccepted(name));
    await onOfferChanged(this.#options.store, (key) =>
      Promise.all(this.#everyones().map(({ tracker }) => tracker?.fingerprint === key && tracker.adopt())),
    );
  }

  async reloadAccepted(name: string): Promise<void> {
    await Promise.all(
      this.#everyones().map((server) => server.name === name && server.tracker?.reloadAccepted()),
    );
  }

  /** A server that could not be started may be on the worker that has joined. */
  workersChanged(joined: boolean): void {
    for (const { tracker, entry } of joined ? this.#everyones() : []) {
      if (entry.config?.transport === "stdio" && tracker?.state !== "ready") tracker?.retry();
    }
    this.#logNotes();
  }

  watch(watcher: () => void): () => void {
    this.#events.on("change", watcher);
    return () => this.#events.off("change", watcher);
  }

  stop(): void {
    for (const { tracker } of this.#everyones()) tracker?.stop();
  }

  #everyones(): Server[] {
    return [...this.all(), ...this.variants.servers()];
  }

  async #admit(entry: Entry): Promise<Server> {
    const current = this.find(entry.name);
    if (!entry.config) return new Server(entry, { state: "invalid", error: entry.error });
    const excuse = excuseOf(entry.config, this.names, this.#options.dispatcher);
    if (excuse) return new Server(entry, excuse);
    if (current?.tracker?.fingerprint === fingerprint(entry.config)) {
      return isDeepStrictEqual(entry, current.entry) ? current : new Server(entry, current.tracker);
    }
    const tracker = new Tracker(entry.config, { ...this.#options, onChange: () => this.#rebuild() });
    const isSameOne = current?.entry.node?.key === entry.node?.key;
    await tracker.restore(isSameOne ? current?.tracker?.offer : undefined);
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
    if (this.#options.longLived) this.#logNotes();
  }

  #announce(): void {
    this.generation++;
    this.#events.emit("change");
  }

  /** The catalog is rebuilt often, and each thing worth saying about it is said once. */
  #logNotes(): void {
    const notes = this.all().flatMap((server) =>
      (server.state === "skipped" ? [`is skipped. ${server.error}`] : this.warningsOf(server)).map(
        (text) => ({
          server: server.name,
          text,
        }),
      ),
    );
    const said = this.#noted;
    this.#noted = new Set();
    for (const note of [...notes, ...this.catalog.notes]) {
      const key = JSON.stringify(note);
      this.#noted.add(key);
      if (!said.has(key)) this.#options.log.warn({ server: note.server }, note.text);
    }
  }
}
