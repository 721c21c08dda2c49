import { type JsonObject, stringifyJson, stringOf } from "@toolyard/base";
import {
  allowsTool,
  type Catalog,
  type CatalogTool,
  directoryOf,
  type WorkingSet,
  withCall,
  withFound,
  withPortableSchema,
  withSent,
} from "@toolyard/catalog";
import { isVisibleTo } from "@toolyard/mcp";
import type { ModelTool, ToolSet } from "@toolyard/models";
import type { LocalTools } from "../../core/calls/local-tools.ts";
import type { View } from "../../core/servers/views/view.ts";
import type { ToolSelection } from "./chat-store.ts";

/** OpenAI takes at most this many tools. Always-listed tools get half, and found tools the rest. */
const MAX_FUNCTIONS = 128;

/** What a chat needs of tool search. */
export interface ChatToolSearch {
  localTools: Pick<LocalTools, "offeredIn">;
  search: {
    maxActiveTools: number;
    defers(view: View, count: number): boolean;
    alwaysListed(view: View): Promise<Set<string>>;
  };
  modelTool: {
    name: string;
    inputSchema: Record<string, unknown>;
    run(view: View, args: JsonObject, among: (name: string) => boolean): Promise<CatalogTool[]>;
  };
}

/** The tools that a chat has selected from its caller's, and which of those the model is given. */
export class ChatTools {
  workingSet: WorkingSet;

  readonly #toolSearch: ChatToolSearch;
  readonly #view: View;
  readonly #selection: ToolSelection;
  readonly #isNative: boolean;
  #selected = new Map<string, CatalogTool>();
  #selectedFrom: Catalog | undefined;
  #alwaysListed = new Set<string>();
  #builtInCount = 0;

  constructor(
    toolSearch: ChatToolSearch,
    view: View,
    { tools, workingSet }: { tools: ToolSelection; workingSet: WorkingSet },
    isNative: boolean,
  ) {
    this.#toolSearch = toolSearch;
    this.#view = view;
    this.#selection = tools;
    this.#isNative = isNative;
    this.workingSet = workingSet;
  }

  /** The tools for the model's next step. The catalog and the caller's rights can change between steps. */
  async toolSet(): Promise<ToolSet> {
    const view = this.#view;
    const { search, modelTool, localTools } = this.#toolSearch;
    const all = this.#select();
    const builtIn = (all.length > 0 ? localTools.offeredIn(view) : []).map(({ definition }) =>
      toModelTool({ name: definition.name, server: { name: "toolyard" }, definition }),
    );
    this.#builtInCount = builtIn.length;
    const describeServer = (name: string): string => {
      const server = view.find(name);
      return (
        (server && view.listingOf(server)?.instructions) ||
        server?.entry.config?.description ||
        `The tools of ${name}.`
      );
    };
    if (
      all.length === 0 ||
      (all.length + builtIn.length <= MAX_FUNCTIONS && !search.defers(view, all.length))
    ) {
      return { alwaysLoaded: [...all.map(toModelTool), ...builtIn], loaded: [], describeServer };
    }

    const pinned = [...(await search.alwaysListed(view))].filter((name) => name !== modelTool.name);
    const alwaysLoaded = this.#among(pinned).slice(0, MAX_FUNCTIONS / 2);
    this.#alwaysListed = new Set(alwaysLoaded.map(({ name }) => name));
    // This trims a working set that was made for a model which takes more tools.
    this.#load([]);
    const loaded = this.#among(this.workingSet.map(({ name }) => name));
    this.workingSet = withSent(this.workingSet, new Set(loaded.map(({ name }) => name)));
    const servers = directoryOf([...new Set(all.map(({ server }) => server))]);
    const description = `Finds tools, and loads them for you to call. Search before you conclude that there is no tool for a task. Servers: ${servers}.`;
    const { name, inputSchema } = modelTool;
    return {
      alwaysLoaded: [...alwaysLoaded.map(toModelTool), ...builtIn],
      loaded: loaded.map(toModelTool),
      search: { name, description, inputSchema, isNative: this.#isNative },
      describeServer,
    };
  }

  /** Resolves with the names of the tools that were found and fit in the working set. */
  async search(given: JsonObject): Promise<string[]> {
    const { modelTool } = this.#toolSearch;
    const among = (name: string): boolean => name !== modelTool.name && this.#selected.has(name);
    const found = (await modelTool.run(this.#view, given, among)).map(({ name }) => name);
    this.#load(found);
    return found.filter(
      (name) => this.#alwaysListed.has(name) || this.workingSet.some((one) => one.name === name),
    );
  }

  isSelected(name: string): boolean {
    return this.#selected.has(name);
  }

  markCalled(name: string): void {
    this.workingSet = withCall(this.workingSet, name);
  }

  #select(): CatalogTool[] {
    const { catalog } = this.#view;
    if (catalog === this.#selectedFrom) return [...this.#selected.values()];
    this.#selectedFrom = catalog;
    const { servers = catalog.servers } = this.#selection;
    const tests = new Map(
      servers.map((server) => [server, allowsTool(this.#selection, this.#view.namesOf(server))]),
    );
    const all = [...catalog.tools.values()].filter(
      ({ server, definition }) =>
        tests.get(server.name)?.(definition.name) && isVisibleTo("model", definition),
    );
    this.#selected = new Map(all.map((tool) => [tool.name, tool]));
    return all;
  }

  #among(names: string[]): CatalogTool[] {
    return names.flatMap((name) => this.#selected.get(name) ?? []);
  }

  #load(found: string[]): void {
    const room = this.#isNative
      ? Number.POSITIVE_INFINITY
      : MAX_FUNCTIONS - 1 - this.#builtInCount - this.#alwaysListed.size;
    this.workingSet = withFound(this.workingSet, found, {
      limit: Math.max(1, Math.min(room, this.#toolSearch.search.maxActiveTools)),
      isAlwaysLoaded: (name) => this.#alwaysListed.has(name),
      exists: (name) => this.#selected.has(name),
    });
  }
}

function toModelTool({
  name,
  server,
  definition,
}: Pick<CatalogTool, "name" | "definition"> & { server: { name: string } }): ModelTool {
  const portable = withPortableSchema(definition);
  // The model's client takes plain JSON.
  const inputSchema = JSON.parse(stringifyJson(portable.inputSchema));
  const description = stringOf(portable.description);
  return { name, server: server.name, originalName: definition.name, description, inputSchema };
}
