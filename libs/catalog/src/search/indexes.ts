import { setImmediate as yieldTurn } from "node:timers/promises";
import { isVisibleTo } from "@toolyard/mcp";
import type { Catalog } from "../catalog.ts";
import { ToolIndex } from "./tool-index.ts";

/** The longest that indexing keeps a call waiting. */
const SLICE_MS = 2;

/**
 * Indexes catalogs when they are first searched, one at a time. An index holds one catalog's tools
 * alone, so neither its results nor their order says anything of a tool outside it.
 */
export class SearchIndexes {
  readonly #built = new WeakMap<Catalog, ToolIndex>();
  #building: Promise<ToolIndex> | undefined;

  /** The catalog is asked for again after each wait, so one that was replaced meanwhile is never indexed. */
  async of(currentCatalog: () => Catalog): Promise<ToolIndex> {
    for (;;) {
      const catalog = currentCatalog();
      const index = this.#built.get(catalog);
      if (index) return index;
      if (!this.#building) {
        this.#building = this.#build(catalog).finally(() => {
          this.#building = undefined;
        });
        return this.#building;
      }
      await this.#building;
    }
  }

  async #build(catalog: Catalog): Promise<ToolIndex> {
    const index = new ToolIndex();
    let sliceEnd = 0;
    for (const tool of catalog.tools.values()) {
      if (performance.now() > sliceEnd) {
        await yieldTurn();
        sliceEnd = performance.now() + SLICE_MS;
      }
      if (isVisibleTo("model", tool.definition)) index.add(tool);
    }
    this.#built.set(catalog, index);
    return index;
  }
}
