import { Failure, stopAll } from "@toolyard/base";
import type { Catalog, CatalogTool } from "@toolyard/catalog";
import { ChangeFeed, type Store, update } from "@toolyard/store";
import type { Principal } from "../../core/identity/principal.ts";

const MAX_PINS = 300;

/** Whose list a pin changes: the principal's own, or everyone's. */
export type Audience = "me" | "everyone";

export interface Pin {
  server: string;
  originalName: string;
  /** The tool's listed name when it was pinned. With it, a tool that is gone can still be unpinned. */
  name: string;
}

/** The tools that are listed even when the rest are deferred. A pin follows a tool's identity, not its name. */
export class PinnedTools {
  readonly #store: Store;
  readonly changes: ChangeFeed;

  constructor(store: Store) {
    this.#store = store;
    this.changes = new ChangeFeed(store, "pins");
  }

  async read(principal: Principal, audience: Audience): Promise<Pin[]> {
    return pinsIn(await this.#store.get(keyOf(principal, audience)));
  }

  /** Those of the catalog's tools that are pinned for the principal, by anyone. */
  async toolsOf(principal: Principal, catalog: Catalog): Promise<CatalogTool[]> {
    const pins = await Promise.all([this.read(principal, "everyone"), this.read(principal, "me")]);
    return pins.flat().flatMap(({ server, originalName }) => catalog.toolOf(server, originalName) ?? []);
  }

  add(principal: Principal, audience: Audience, pin: Pin): Promise<void> {
    return this.#change(keyOf(principal, audience), (pins) => {
      if (pins.some((other) => isSame(other, pin))) return pins;
      if (pins.length < MAX_PINS) return [...pins, pin];
      throw new Failure("conflict", `At most ${MAX_PINS} tools can be pinned. Unpin one first.`);
    });
  }

  remove(principal: Principal, audience: Audience, pin: Pin): Promise<void> {
    return this.#change(keyOf(principal, audience), (pins) => pins.filter((other) => !isSame(other, pin)));
  }

  removeAllOf(user: { id: string }): Promise<void> {
    return this.#store.delete(keyOf(user, "me"));
  }

  /** Calls the listener after a change on any replica. Returns the function that stops watching. */
  watch(principal: Principal, listener: () => void): () => void {
    return stopAll(
      this.changes.watch(keyOf(principal, "everyone"), listener),
      this.changes.watch(keyOf(principal, "me"), listener),
    );
  }

  async #change(key: string, change: (pins: Pin[]) => Pin[]): Promise<void> {
    await update(this.#store, key, (stored) => JSON.stringify(change(pinsIn(stored))));
    await this.changes.announce(key);
  }
}

function isSame(a: Pin, b: Pin): boolean {
  return a.server === b.server && a.originalName === b.originalName;
}

function pinsIn(stored: string | undefined): Pin[] {
  return JSON.parse(stored ?? "[]");
}

function keyOf({ id }: { id: string }, audience: Audience): string {
  return audience === "everyone" ? "pins" : `pins:${id}`;
}
