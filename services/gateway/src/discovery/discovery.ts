import { Failure, isFailure, type JsonObject, objectOf, settlesWithin, stringOf } from "@toolyard/base";
import { type WorkingSet, withCall, withFound, withSent } from "@toolyard/catalog";
import type { DiscoveryMode } from "@toolyard/config";
import { type CallerSession, failedResult } from "@toolyard/mcp";
import type { Principal } from "../access/principal.ts";
import { pageOf } from "../mcp/pages.ts";
import type { Parts } from "../parts.ts";
import { type Request, runCall } from "../pipeline/pipeline.ts";
import type { View } from "../servers/view.ts";
import { runUnwrapped, unwrapCall } from "./call-through.ts";
import { defers, standingNames } from "./deferral.ts";
import { FINDER_NAMES, finderTools, SEARCH } from "./finder-tools.ts";
import { runToolSearch } from "./tool-search.ts";

/** How long a result waits for its call to be noted in the working set. */
const NOTING_MS = 1000;

/** How one principal's MCP client comes by its tools on a route that merges servers. */
export class Discovery {
  readonly #parts: Parts;
  readonly #principal: Principal;
  readonly #view: View;
  readonly #mode: DiscoveryMode | undefined;

  constructor(parts: Parts, principal: Principal, view: View, mode: DiscoveryMode | undefined) {
    this.#parts = parts;
    this.#principal = principal;
    this.#view = view;
    this.#mode = mode;
  }

  get defers(): boolean {
    return defers(this.#parts, this.#view, this.#view.catalog.tools.size, this.#mode);
  }

  /** The deferred list. What changes least comes first. */
  async list({ params, caller: { session } }: Request): Promise<JsonObject> {
    const { catalog } = this.#view;
    const standing = await standingNames(this.#parts, this.#principal, this.#view);
    // A search is likely to follow.
    this.#parts.indexes
      .of(() => this.#view.catalog)
      .catch((err) => this.#parts.log.error({ err }, "indexing failed"));

    let page: JsonObject = {};
    function send(set: WorkingSet): WorkingSet {
      const names = new Set([...standing, ...set.map(({ name }) => name)]);
      const tools = [...names].flatMap((name) => (!FINDER_NAMES.has(name) && catalog.tools.get(name)) || []);
      page = pageOf("tools", [...finderTools(catalog), ...tools.map(({ listed }) => listed)], params.cursor);
      return withSent(set, new Set([page.tools].flat().map((tool) => objectOf(tool).name)));
    }
    if (session) await changeSet(session, send);
    else send([]);
    return page;
  }

  async call(request: Request): Promise<JsonObject> {
    const { name } = request.params;
    // A client may still hold a deferred list after the catalog has shrunk.
    const isOurs = FINDER_NAMES.has(name) && (this.defers || !this.#view.catalog.tools.has(stringOf(name)));
    if (!isOurs) return this.#noted(request, runCall);
    try {
      return await (name === SEARCH ? this.#search(request) : this.#noted(unwrapCall(request), runUnwrapped));
    } catch (error) {
      // Here a wrong name is a wrong argument, which the model should see and correct.
      if (error instanceof Failure && isFailure(error, "invalid", "not_found")) return failedResult(error);
      throw error;
    }
  }

  async #search(request: Request): Promise<JsonObject> {
    const { tools, result } = await runToolSearch(this.#parts, request);
    const { session } = request.caller;
    if (!session || !this.defers || tools.length === 0) return result;
    const { catalog } = this.#view;
    const standing = await standingNames(this.#parts, this.#principal, this.#view);
    const room = {
      limit: this.#parts.settings.toolDiscovery.maxActiveTools,
      isStanding: (name: string) => standing.has(name) || FINDER_NAMES.has(name),
      exists: (name: string) => catalog.tools.has(name),
    };
    const found = tools.map(({ name }) => name);
    const listOf = (set: WorkingSet): string => set.map(({ name }) => name).join();
    const [before, after] = await changeSet(session, (set) => withFound(set, found, room));
    if (listOf(before) !== listOf(after))
      await session.notify({ method: "notifications/tools/list_changed" });
    return result;
  }

  /** Runs a call, and meanwhile makes its tool the working set's most recently called. */
  #noted(request: Request, run: typeof runCall): Promise<JsonObject> {
    const { session } = request.caller;
    const name = stringOf(request.params.name);
    const set = setIn(session?.state);
    const running = run(this.#parts, request);
    if (!session || withCall(set, name) === set) return running;
    const noting = settlesWithin(
      changeSet(session, (latest) => withCall(latest, name)),
      NOTING_MS,
    );
    return running.finally(() => noting);
  }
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
