import {
  type Catalog,
  type Listing,
  mergeCatalog,
  select,
  showsServer,
  singleCatalog,
} from "@toolyard/catalog";
import type { Era } from "@toolyard/mcp";
import { type ServerManifest, variantOf } from "@toolyard/upstream";
import type { Keyring } from "../../identity/keyrings.ts";
import type { Profile } from "../../identity/profiles.ts";
import type { Server } from "../state/server.ts";
import type { Servers } from "../state/servers.ts";
import { isSameList } from "../state/servers.ts";
import { profilesForServer, type Viewer } from "./profiles-for-server.ts";

interface SelectionOptions {
  /** Only the owner of a node has this, so that everyone else can share selections. */
  viewer?: Viewer;
  era: Era;
  hasUi?: boolean;
  /** A conversation's own lists, by the server's fingerprint. */
  manifests: Record<string, ServerManifest>;
}

/** The servers and the catalog for all callers who have the same profiles and credentials. */
export class ServerSelection {
  readonly profiles: readonly Profile[];
  readonly keyring: Keyring;
  readonly #all: Servers;
  readonly #options: SelectionOptions;
  readonly #narrowed = new WeakMap<Listing, Listing>();
  readonly #singles = new WeakMap<Listing, Catalog>();
  #chosen?: { generation: number; byName: Map<string, Server>; own: Server[]; restored: Promise<unknown> };
  #merged: { generation: number; listings: Listing[]; catalog: Catalog } | undefined;

  constructor(all: Servers, profiles: readonly Profile[], keyring: Keyring, options: SelectionOptions) {
    this.#options = options;
    this.#all = all;
    this.profiles = profiles;
    this.keyring = keyring;
  }

  get servers(): ReadonlyMap<string, Server> {
    return this.#choose().byName;
  }

  get catalog(): Catalog {
    const { generation, names } = this.#all;
    if (this.#merged?.generation === generation) return this.#merged.catalog;
    const listings = [...this.servers.values()].flatMap((server) => this.listingOf(server) ?? []);
    const same = [this.#all, this.#merged].find((other) => other && isSameList(other.listings, listings));
    this.#merged = { generation, listings, catalog: same?.catalog ?? mergeCatalog(listings, names) };
    return this.#merged.catalog;
  }

  /** Keeps the personal servers from being stopped as idle. Resolves once they have their stored lists. */
  markUsed(): Promise<unknown> {
    const { own, restored } = this.#choose();
    for (const { tracker } of own) tracker?.markUsed();
    return restored;
  }

  profilesFor({ entry }: Server): readonly Profile[] | undefined {
    return profilesForServer(entry, this.#options.viewer, this.profiles);
  }

  listingOf(server: Server): Listing | undefined {
    const { listing, credentialNeed } = server;
    if (!listing || credentialNeed) return listing;
    const narrow = (part: Listing, rules: Profile): Listing =>
      select(part, rules, this.#all.namesOf(server.name));
    const narrowed = this.#narrowed.get(listing) ?? this.profilesFor(server)?.reduce(narrow, listing);
    if (narrowed) this.#narrowed.set(listing, narrowed);
    return narrowed;
  }

  /** The catalog of one server alone, with no prefix on its names. */
  catalogOf(server: Server | undefined): Catalog {
    const listing = server && this.listingOf(server);
    if (!listing) return EMPTY;
    const catalog = this.#singles.get(listing) ?? singleCatalog(listing);
    this.#singles.set(listing, catalog);
    return catalog;
  }

  #choose(): { byName: Map<string, Server>; own: Server[]; restored: Promise<unknown> } {
    const { generation } = this.#all;
    if (this.#chosen?.generation === generation) return this.#chosen;
    const shown = this.#all
      .all()
      .filter((server) =>
        this.profilesFor(server)?.every((rules) => showsServer(rules, this.#all.namesOf(server.name))),
      );
    const chosen = shown.map((base) => this.#all.personalise(base, this.keyring));
    const servers = chosen.map(({ server }) => this.#asSeen(server));
    this.#chosen = {
      generation,
      byName: new Map(servers.map((server) => [server.name, server])),
      own: servers.filter(({ entry }) => entry.config?.credentials),
      restored: Promise.all(chosen.map(({ restored }) => restored)),
    };
    return this.#chosen;
  }

  #asSeen(server: Server): Server {
    const { era, hasUi, manifests } = this.#options;
    const { manifest, fingerprint = "" } = server.tracker ?? {};
    const own = manifest && (manifests[fingerprint] ?? variantOf(manifest, era, hasUi));
    return own && own !== manifest ? server.withManifest(own) : server;
  }
}

const EMPTY = singleCatalog(undefined);
