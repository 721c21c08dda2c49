import { Failure } from "@toolyard/base";
import {
  appsOf,
  type CatalogTool,
  type Query,
  SearchIndexes,
  suggest,
  toolsMatching,
} from "@toolyard/catalog";
import type { DiscoveryMode, Settings } from "@toolyard/config";
import type { View } from "../../core/servers/views/view.ts";
import type { ConfiguredMeaning } from "./embeddings/configured-meaning.ts";
import type { SearchLearning } from "./learning/search-learning.ts";
import type { PinnedTools } from "./pinned-tools.ts";

/** Searches a caller's tools, and decides which tools are listed without a search. */
export class ToolSearch {
  readonly #settings: Settings;
  readonly #pins: PinnedTools;
  readonly #indexes = new SearchIndexes();
  readonly #learning: SearchLearning;
  readonly #meaning: ConfiguredMeaning;

  constructor(settings: Settings, pins: PinnedTools, learning: SearchLearning, meaning: ConfiguredMeaning) {
    this.#learning = learning;
    this.#meaning = meaning;
    this.#settings = settings;
    this.#pins = pins;
  }

  /** The most tools that searches can add to a list. */
  get maxActiveTools(): number {
    return this.#settings.toolDiscovery.maxActiveTools;
  }

  /** Whether a list of `count` tools is deferred, which means that they are searched for and not listed. */
  defers(view: View, count: number, asked?: DiscoveryMode, clientSearchesUpTo = 0): boolean {
    const { toolDiscovery } = this.#settings;
    const mode =
      asked ?? view.profiles.findLast(({ discovery }) => discovery)?.discovery ?? toolDiscovery.mode;
    return mode === "auto"
      ? count > Math.max(toolDiscovery.threshold, clientSearchesUpTo)
      : mode === "deferred";
  }

  /** The names of the tools that are listed even when the rest are deferred. */
  async alwaysListed(view: View): Promise<Set<string>> {
    const { principal, catalog, profiles } = view;
    const pinned = await this.#pins.toolsOf(principal, catalog);
    const byProfiles = profiles.flatMap(({ pins }) =>
      toolsMatching(catalog, pins, (name) => view.namesOf(name)),
    );
    // A host shows a view only for a tool that it has been given, and that the model calls by name.
    const withViews = view.route.hasUi ? appsOf(catalog).withViews : [];
    return new Set([
      ...catalog.alwaysLoaded,
      ...[...byProfiles, ...pinned, ...withViews].map(({ name }) => name),
    ]);
  }

  /** The index of the view's catalog. Callers with the same catalog share it. */
  indexOf(view: View): ReturnType<SearchIndexes["of"]> {
    return this.#indexes.of(() => view.catalog);
  }

  /** Searches the catalog as it is now, by words, by past searches and by meaning. */
  async rank(view: View, query: Query): Promise<CatalogTool[]> {
    const index = await this.indexOf(view);
    const text = query.text.trim();
    const [learning, similarities] = await Promise.all([
      this.#learning.begin(view, index.entries, text),
      text ? this.#meaning.current?.similaritiesOf(index.entries, text) : undefined,
    ]);
    const found = index.search(query, { learned: learning?.learned, similarities });
    await learning?.remember(found);
    return found;
  }

  /** Waits for servers that are starting, and refuses a server that has no tools. */
  async search(view: View, query: Query): Promise<CatalogTool[]> {
    const { servers } = await view.currentCatalog();
    const { server } = query;
    if (server === undefined || servers.includes(server)) return this.rank(view, query);
    throw new Failure(
      "not_found",
      `No server "${server.slice(0, 200)}" has tools.${suggest(server, servers)}`,
    );
  }
}
