import { hash } from "node:crypto";
import { settlesWithin } from "@toolyard/base";
import { type CatalogTool, type Signals, termsOf } from "@toolyard/catalog";
import type { Settings } from "@toolyard/config";
import type { Sealer, Store } from "@toolyard/store";
import type { Logger } from "@toolyard/telemetry";
import type { Call } from "../../../core/calls/call.ts";
import type { Outcome } from "../../../core/calls/outcome.ts";
import type { RunCall, Stage } from "../../../core/calls/stage.ts";
import type { View } from "../../../core/servers/views/view.ts";
import { attribute, withNewSearch } from "./attribution.ts";
import { EvidenceStore } from "./evidence-store.ts";
import { RecentSearches } from "./recent-searches.ts";
import { countSearch } from "./search-stats.ts";

/** A search waits this long for the store, and then goes by what this process has. */
const STORE_WAIT_MS = 250;
const CLOCK_SKEW_MS = 100;
const MAX_PENDING_WRITES = 1000;
/** A model reads no further than this. */
const MAX_SHOWN = 20;

export interface LearningDeps {
  store: Store;
  sealer: Sealer;
  settings: Settings;
  longLived: boolean;
  isInsideNode?: boolean;
  log: Logger;
}

/** One search, as far as learning goes. */
interface LearningSearch {
  learned: Signals["learned"];
  /** Remembers the search, for a call that may follow it. */
  remember(found: CatalogTool[]): Promise<void>;
}

/** Learns which tools people go on to call after their searches. The store never delays a call for it. */
export class SearchLearning {
  readonly evidence: EvidenceStore;
  readonly #deps: LearningDeps;
  readonly recent: RecentSearches;
  readonly #writes = new Set<Promise<unknown>>();

  constructor(deps: LearningDeps) {
    this.#deps = deps;
    this.evidence = new EvidenceStore(deps.store, deps.sealer);
    this.recent = new RecentSearches(deps.store);
  }

  async listen(): Promise<void> {
    await Promise.all([this.evidence.listen(), this.recent.listen()]);
  }

  async flush(): Promise<void> {
    await settlesWithin(Promise.all(this.#writes), STORE_WAIT_MS * 8);
  }

  /** Gives nothing if learning is off, the query has no words, or the store cannot be reached. */
  async begin(
    { principal, conversationId }: View,
    tools: readonly CatalogTool[],
    text: string,
  ): Promise<LearningSearch | undefined> {
    const { settings, store, longLived, isInsideNode } = this.#deps;
    const words = settings.toolDiscovery.learn && !isInsideNode ? termsOf(text) : [];
    if (words.length === 0) return undefined;
    let terms: number[] | undefined;
    const hashing = this.evidence.hashesOf(words).then((hashes) => {
      terms = hashes;
    });
    const reading = Promise.allSettled([hashing, this.evidence.sync()]);
    await (longLived ? settlesWithin(reading, STORE_WAIT_MS) : reading);
    if (!terms) return undefined;
    const search = { name: principal.name, conversation: conversationId, terms, credited: [] };
    return {
      learned: this.evidence.history.scoresFor(tools, principal.person, terms, Date.now()),
      remember: async (found) => {
        const shown = found
          .slice(0, MAX_SHOWN)
          .map(({ server, definition }) => digestOf(server.name, definition.name));
        const searches = withNewSearch(this.recent.of(principal.credential) ?? [], {
          ...search,
          shown,
          at: Date.now(),
        });
        this.#write(() => countSearch(store));
        await settlesWithin(this.recent.set(principal.credential, searches), STORE_WAIT_MS);
      },
    };
  }

  /** Credits a caller's recent searches with the tool of a call that succeeds. */
  readonly stage: Stage = (call, next) =>
    call.method === "tools/call" && call.job?.step !== "submit" && this.recent.of(call.principal.credential)
      ? this.#observe(call, next)
      : next(call);

  async #observe(call: Call, next: RunCall): Promise<Outcome> {
    const { principal, view } = call;
    // Replicas' clocks differ a little, and the search may have been made on another.
    const startedAt = Date.now() + CLOCK_SKEW_MS;
    const outcome = await next(call);
    const { target } = call;
    if (
      outcome.type !== "result" ||
      outcome.result.isError ||
      !target ||
      target.isBuiltIn ||
      !this.#deps.settings.toolDiscovery.learn
    )
      return outcome;
    const { server, subject } = target;
    const found = attribute(
      this.recent.of(principal.credential) ?? [],
      digestOf(server.name, subject),
      view.conversationId,
      startedAt,
    );
    if (!found) return outcome;
    void this.recent.set(principal.credential, found.searches);
    this.#write(() => this.evidence.add(principal, server.name, subject, found.credits));
    if (found.rank !== undefined) this.#write(() => countSearch(this.#deps.store, found.rank));
    return outcome;
  }

  #write(work: () => Promise<unknown>): void {
    if (this.#writes.size >= MAX_PENDING_WRITES) return;
    const writing: Promise<unknown> = work()
      .catch((err) => this.#deps.log.debug({ err }, "a search was not learnt from"))
      .then(() => this.#writes.delete(writing));
    this.#writes.add(writing);
  }
}

/** Short, since each search sends these to every replica. */
function digestOf(server: string, tool: string): string {
  return hash("sha256", JSON.stringify([server, tool]), "base64url").slice(0, 8);
}
