import { isDeepStrictEqual } from "node:util";
import { messageOf } from "@toolyard/base";
import type { MeaningDeps, SearchByMeaning } from "./search-by-meaning.ts";

/** The search by meaning that the settings now ask for. Its code is loaded only if they do. */
export class ConfiguredMeaning {
  current: SearchByMeaning | undefined;
  readonly #deps: MeaningDeps;
  #choice: MeaningDeps["settings"]["toolDiscovery"]["embeddings"];

  constructor(deps: MeaningDeps) {
    this.#deps = deps;
  }

  /** It never rejects. A model that cannot be used is logged, and leaves the search by words. */
  async update(): Promise<void> {
    const choice = this.#deps.settings.toolDiscovery.embeddings;
    if (isDeepStrictEqual(choice, this.#choice)) return;
    this.#choice = choice;
    this.current?.close();
    this.current = undefined;
    if (!choice) return;
    try {
      const { SearchByMeaning } = await import("./search-by-meaning.ts");
      if (this.#choice === choice) this.current = new SearchByMeaning(this.#deps, choice);
    } catch (error) {
      this.#deps.log.error(`Tools are searched by words alone: ${messageOf(error)}`);
    }
  }
}
