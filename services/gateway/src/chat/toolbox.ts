import { type JsonObject, objectOf, stringifyJson, stringOf } from "@toolyard/base";
import {
  allowsTool,
  type Catalog,
  type CatalogTool,
  directoryOf,
  type WorkingSet,
  withCall,
  withFound,
  withSent,
} from "@toolyard/catalog";
import { parseArguments, schemaOf } from "@toolyard/mcp";
import type { OfferedTool, ToolSet } from "@toolyard/models";
import type { Principal } from "../access/principal.ts";
import { defers, standingNames } from "../discovery/deferral.ts";
import { SEARCH, SearchArguments } from "../discovery/finder-tools.ts";
import type { Parts } from "../parts.ts";
import type { View } from "../servers/view.ts";
import type { ToolSelection } from "./conversations.ts";

/** OpenAI takes no more in one request. Pins get at most half, and leave the rest for what a search finds. */
const MAX_FUNCTIONS = 128;
const Search = SearchArguments.omit({ names: true });
const SEARCH_SCHEMA = schemaOf(Search);

/** The tools of one turn: those of the caller's that are selected, and which of them the model has. */
export class Toolbox {
  workingSet: WorkingSet;

  readonly #parts: Parts;
  readonly #principal: Principal;
  readonly #view: View;
  readonly #selection: ToolSelection;
  readonly #isNative: boolean;
  #selected = new Map<string, CatalogTool>();
  #selectedFrom: Catalog | undefined;
  #standing = new Set<string>();

  constructor(
    parts: Parts,
    { principal, view }: { principal: Principal; view: View },
    { tools, workingSet }: { tools: ToolSelection; workingSet: WorkingSet },
    isNative: boolean,
  ) {
    this.#parts = parts;
    this.#principal = principal;
    this.#view = view;
    this.#selection = tools;
    this.#isNative = isNative;
    this.workingSet = workingSet;
  }

  /** Made for each step, since the catalog and the caller's rights can change. */
  async offer(): Promise<ToolSet> {
    const view = this.#view;
    await this.#parts.views.refresh(view);
    const all = this.#select();
    const describeServer = (name: string): string => {
      const server = view.find(name);
      return (
        (server && view.listingOf(server)?.instructions) ||
        server?.entry.config?.description ||
        `The tools of ${name}.`
      );
    };
    if (all.length === 0 || (all.length <= MAX_FUNCTIONS && !defers(this.#parts, view, all.length))) {
      return { standing: all.map(offered), loaded: [], describeServer };
    }

    const pinned = [...(await standingNames(this.#parts, this.#principal, view))].filter(
      (name) => name !== SEARCH,
    );
    const standing = this.#among(pinned).slice(0, MAX_FUNCTIONS / 2);
    this.#standing = new Set(standing.map(({ name }) => name));
    // This evicts, if the set was made for a model with more room.
    this.#load([]);
    const loaded = this.#among(this.workingSet.map(({ name }) => name));
    this.workingSet = withSent(this.workingSet, new Set(loaded.map(({ name }) => name)));
    const servers = directoryOf([...new Set(all.map(({ server }) => server))]);
    const description = `Finds tools, and loads them for you to call. Search before you conclude that there is no tool for a task. Servers: ${servers}.`;
    return {
      standing: standing.map(offered),
      loaded: loaded.map(offered),
      search: { name: SEARCH, description, inputSchema: SEARCH_SCHEMA, isNative: this.#isNative },
      describeServer,
    };
  }

  /** Resolves with the names of the tools that were found and had room. */
  async search(given: JsonObject): Promise<string[]> {
    const { query = "", server, limit } = parseArguments(Search, given);
    const index = await this.#parts.indexes.of(() => this.#view.catalog);
    const among = (name: string): boolean => name !== SEARCH && this.#selected.has(name);
    const found = index
      .search({ text: query, server: server || undefined, limit, among })
      .map(({ name }) => name);
    this.#load(found);
    return found.filter(
      (name) => this.#standing.has(name) || this.workingSet.some((one) => one.name === name),
    );
  }

  noteCall(name: string): void {
    this.workingSet = withCall(this.workingSet, name);
  }

  #select(): CatalogTool[] {
    const { catalog } = this.#view;
    if (catalog === this.#selectedFrom) return [...this.#selected.values()];
    this.#selectedFrom = catalog;
    const { servers = catalog.servers } = this.#selection;
    const tests = new Map(servers.map((server) => [server, allowsTool(this.#selection, server)]));
    const all = [...catalog.tools.values()].filter(({ server, definition }) =>
      tests.get(server.name)?.(definition.name),
    );
    this.#selected = new Map(all.map((tool) => [tool.name, tool]));
    return all;
  }

  #among(names: string[]): CatalogTool[] {
    return names.flatMap((name) => this.#selected.get(name) ?? []);
  }

  #load(found: string[]): void {
    const room = this.#isNative ? Number.POSITIVE_INFINITY : MAX_FUNCTIONS - 1 - this.#standing.size;
    this.workingSet = withFound(this.workingSet, found, {
      limit: Math.max(1, Math.min(room, this.#parts.settings.toolDiscovery.maxActiveTools)),
      isStanding: (name) => this.#standing.has(name),
      exists: (name) => this.#selected.has(name),
    });
  }
}

function offered({ name, server, definition }: CatalogTool): OfferedTool {
  // Plain JSON for the model's client, with the `properties` that OpenAI insists on.
  const inputSchema = JSON.parse(stringifyJson({ properties: {}, ...objectOf(definition.inputSchema) }));
  return {
    name,
    server: server.name,
    originalName: definition.name,
    description: stringOf(definition.description),
    inputSchema,
  };
}
