import { settlesWithin } from "@toolyard/base";
import type { CatalogTool } from "@toolyard/catalog";
import type { Env, Settings } from "@toolyard/config";
import { type Embed, openEmbeddingModel } from "@toolyard/models";
import type { Store } from "@toolyard/store";
import type { Logger } from "@toolyard/telemetry";
import { ToolVectors } from "./tool-vectors.ts";
import { similarityOf, type Vector, vectorOf } from "./vectors.ts";

/** A late answer is still waited for this long, since hanging up may stop a local provider from loading its model. */
const REQUEST_TIMEOUT_MS = 30_000;

export interface MeaningDeps {
  settings: Settings;
  env: Env;
  store: Store;
  log: Logger;
}

/** Compares a query with tools by their embeddings. */
export class SearchByMeaning {
  readonly #embed: Embed;
  readonly #tools: ToolVectors;
  readonly #timeoutMs: number;
  readonly #log: Logger;
  readonly #closing = new AbortController();
  /** After a late or failed answer, searches do not wait. One at a time is still sent, to see whether the provider is back. */
  #state: "answering" | "late" | "probing" = "answering";

  /** Throws a `ConfigError` if the settings do not name a usable model. */
  constructor(
    { settings, env, store, log }: MeaningDeps,
    choice: NonNullable<Settings["toolDiscovery"]["embeddings"]>,
  ) {
    const { models } = settings;
    this.#embed = openEmbeddingModel(models, choice, "tool_discovery.embeddings", env);
    const model = `${choice.provider ?? models.defaultProvider}/${choice.model}`;
    this.#tools = new ToolVectors({ model, embed: this.#embed, store, signal: this.#closing.signal, log });
    this.#timeoutMs = choice.timeout * 1000;
    this.#log = log;
  }

  /** Starts to embed those tools that have no vector yet. */
  prepare(tools: Iterable<CatalogTool>): void {
    for (const tool of tools) this.#tools.of(tool);
  }

  /** Gives nothing if the provider is late, or no tool has been embedded yet. It never rejects. */
  async similaritiesOf(tools: readonly CatalogTool[], text: string): Promise<Float64Array | undefined> {
    const vectors = tools.map((tool) => this.#tools.of(tool));
    if (this.#state === "probing" || !vectors.some(Boolean)) return undefined;
    const isProbe = this.#state === "late";
    if (isProbe) this.#state = "probing";
    const embedding = this.#embedQuery(text);
    const query = isProbe ? undefined : await embedding;
    return query && Float64Array.from(vectors, (vector) => similarityOf(query, vector));
  }

  close(): void {
    this.#closing.abort();
  }

  async #embedQuery(text: string): Promise<Vector | undefined> {
    const signal = AbortSignal.any([this.#closing.signal, AbortSignal.timeout(REQUEST_TIMEOUT_MS)]);
    const asking = this.#embed([text], signal).then(([embedding = []]) => vectorOf(embedding));
    const isInTime = await settlesWithin(asking, this.#timeoutMs);
    const vector = isInTime ? await asking.catch(() => undefined) : undefined;
    if (vector) {
      this.#state = "answering";
      return vector;
    }
    // A provider's error could quote the query, so it is not logged.
    if (this.#state === "answering")
      this.#log.warn(
        `The embedding model ${isInTime ? "failed" : "was late"}, so tools are searched by words alone until it answers in time.`,
      );
    this.#state = "probing";
    void asking
      .catch(() => {})
      .then(() => {
        if (this.#state === "probing") this.#state = "late";
      });
    return undefined;
  }
}
