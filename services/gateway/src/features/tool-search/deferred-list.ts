import {
  Failure,
  isFailure,
  type JsonObject,
  objectOf,
  settlesWithin,
  stopAll,
  stringOf,
} from "@toolyard/base";
import { appsOf, type WorkingSet, withCall, withFound, withSent } from "@toolyard/catalog";
import { traitsOf } from "@toolyard/clients";
import { type Caller, type CallerSession, failedResult, type McpService } from "@toolyard/mcp";
import type { Logger } from "@toolyard/telemetry";
import type { LocalTools } from "../../core/calls/local-tools.ts";
import type { RunCall } from "../../core/calls/stage.ts";
import type { View } from "../../core/servers/views/view.ts";
import { paginate } from "../../inbound/mcp/paginate.ts";
import type { McpContext } from "../../inbound/mcp/service.ts";
import { runUnwrapped, unwrapCall } from "./call-tool.ts";
import { META_TOOL_NAMES, metaTools, TOOL_SEARCH } from "./meta-tools.ts";
import type { PinnedTools } from "./pinned-tools.ts";
import { runToolSearch, searchResult } from "./search-tool.ts";
import type { ToolSearch } from "./tool-search.ts";

/** How long a result waits for its call to be saved in the working set. */
const SAVE_WAIT_MS = 1000;

export interface PendingInstructions {
  /** Resolves with the instructions of those servers that the caller has not had yet. */
  take(view: View, caller: Caller, servers: string[]): Promise<string | undefined>;
}

interface DeferredListDeps {
  instructions: PendingInstructions;
  search: ToolSearch;
  pins: PinnedTools;
  runCall: RunCall;
  localTools: LocalTools;
  log: Logger;
}

/** Gives an MCP client with many tools a short list, and the tools with which it reaches the rest. */
export function withDeferredList(
  service: McpService,
  { principal, view, discoveryMode }: McpContext,
  { search, pins, runCall, localTools, instructions, log }: DeferredListDeps,
): McpService {
  const defers = (caller?: Caller): boolean =>
    search.defers(
      view,
      view.catalog.tools.size - appsOf(view.catalog).appOnly.size,
      discoveryMode,
      traitsOf(caller?.clientName).searchesUpTo,
    );

  /** What changes least comes first, so that clients' prompt caches last. */
  async function list(cursor: unknown, session: CallerSession | undefined): Promise<JsonObject> {
    const { catalog } = view;
    const alwaysListed = await search.alwaysListed(view);
    // A search is likely to follow.
    search.indexOf(view).catch((err) => log.error({ err }, "indexing failed"));
    const own = [...metaTools(catalog), ...localTools.offeredIn(view).map(({ definition }) => definition)];
    let page: JsonObject = {};
    function send(set: WorkingSet): WorkingSet {
      const names = new Set([...alwaysListed, ...set.map(({ name }) => name)]);
      const tools = [...names].flatMap(
        (name) => (!META_TOOL_NAMES.has(name) && catalog.tools.get(name)) || [],
      );
      page = paginate("tools", [...own, ...tools.map(({ listed }) => listed)], cursor);
      return withSent(set, new Set([page.tools].flat().map((tool) => objectOf(tool).name)));
    }
    if (session) await changeSet(session, send);
    else send([]);
    return page;
  }

  async function searchAndLoad(params: JsonObject, caller: Caller): Promise<JsonObject> {
    const { session } = caller;
    const answer = await runToolSearch(search, view, params);
    const { tools } = answer;
    const servers = tools.map(({ server }) => server.name);
    const result = searchResult(answer, await instructions.take(view, caller, servers));
    // Tools that were found for a script need no place in the list.
    if (!session || !defers(caller) || tools.length === 0 || answer.asSignatures) return result;
    const { catalog } = view;
    const alwaysListed = await search.alwaysListed(view);
    const rules = {
      limit: search.maxActiveTools,
      isAlwaysLoaded: (name: string) => alwaysListed.has(name) || META_TOOL_NAMES.has(name),
      exists: (name: string) => catalog.tools.has(name),
    };
    const found = tools.map(({ name }) => name);
    const namesIn = (set: WorkingSet): string => set.map(({ name }) => name).join();
    const [before, after] = await changeSet(session, (set) => withFound(set, found, rules));
    if (namesIn(before) !== namesIn(after))
      await session.notify({ method: "notifications/tools/list_changed" });
    return result;
  }

  async function callMetaTool(params: JsonObject, caller: Caller): Promise<JsonObject> {
    try {
      if (params.name === TOOL_SEARCH) return await searchAndLoad(params, caller);
      const call = await unwrapCall({ principal, view, method: "tools/call", params, caller });
      return await markCalled(caller.session, call.params.name, runUnwrapped(runCall, call));
    } catch (error) {
      // Here a wrong name is a wrong argument, which the model should see and correct.
      if (error instanceof Failure && isFailure(error, "invalid", "not_found")) return failedResult(error);
      throw error;
    }
  }

  async function listTools(params: JsonObject, caller: Caller): Promise<JsonObject> {
    const { description } = await view.currentCatalog();
    const isDeferred = description.capabilities.tools && defers(caller);
    return isDeferred ? list(params.cursor, caller.session) : service.handle("tools/list", params, caller);
  }

  return {
    ...service,
    handle(method, params, caller) {
      if (method === "tools/list") return listTools(params, caller);
      if (method !== "tools/call") return service.handle(method, params, caller);
      const { name } = params;
      // A client may still hold a deferred list after the catalog has shrunk.
      if (META_TOOL_NAMES.has(name) && (defers(caller) || !view.catalog.tools.has(stringOf(name))))
        return callMetaTool(params, caller);
      return markCalled(caller.session, name, service.handle(method, params, caller));
    },
    watchLists: (listener) =>
      stopAll(
        service.watchLists(listener),
        pins.watch(principal, () => defers() && listener("tools")),
      ),
  };
}

/** While a call runs, makes its tool the most recently called in the session's working set. */
function markCalled(
  session: CallerSession | undefined,
  tool: unknown,
  result: Promise<JsonObject>,
): Promise<JsonObject> {
  const name = stringOf(tool);
  const set = setIn(session?.state);
  if (!session || withCall(set, name) === set) return result;
  const saved = settlesWithin(
    changeSet(session, (latest) => withCall(latest, name)),
    SAVE_WAIT_MS,
  );
  return result.finally(() => saved);
}

/** A session's state is its working set, which only `changeSet` writes. */
function setIn(state: unknown): WorkingSet {
  return (state ?? []) as WorkingSet;
}

async function changeSet(
  session: CallerSession,
  change: (set: WorkingSet) => WorkingSet,
): Promise<[before: WorkingSet, after: WorkingSet]> {
  let sets: [WorkingSet, WorkingSet] = [[], []];
  await session.change((state) => {
    sets = [setIn(state), change(setIn(state))];
    return sets[1].length > 0 ? sets[1] : undefined;
  });
  return sets;
}
