import { hash } from "node:crypto";
import { Failure } from "@toolyard/base";
import { appsOf } from "@toolyard/catalog";
import { hasView } from "@toolyard/mcp";
import type { Store } from "@toolyard/store";
import type { View } from "../../core/servers/views/view.ts";

const REMEMBERED_MS = 24 * 60 * 60_000;

/** A view's call does not say which app it is from. If two apps have the tool, it is from the one that is open. */
export class OpenedApps {
  readonly #store: Store;

  constructor(store: Store) {
    this.#store = store;
  }

  /** The catalog's name for a tool that a view calls by its own, or nothing for any other call. */
  async route(view: View, affinity: string, name: string): Promise<string | undefined> {
    const { byOwnName } = appsOf(view.catalog);
    const listed = view.catalog.tools.get(name);
    if (listed && hasView(listed.definition)) {
      const server = listed.server.name;
      const clashes = [...byOwnName.values()].some(
        (tools) => tools.length > 1 && tools.some((tool) => tool.server.name === server),
      );
      if (clashes) await this.#store.set(keyOf(affinity, server), "1", REMEMBERED_MS);
    }
    const candidates = byOwnName.get(name) ?? [];
    if (candidates.length <= 1) return candidates[0]?.name;
    const marks = await Promise.all(
      candidates.map(({ server }) => this.#store.get(keyOf(affinity, server.name))),
    );
    const [only, other] = candidates.filter((_, index) => marks[index] !== undefined);
    if (only && !other) return only.name;
    const servers = candidates.map(({ server }) => `"${server.name}"`).join(" and ");
    throw new Failure(
      "conflict",
      `The apps of ${servers} each have a tool "${name}", and the call does not say which is meant. Nothing was run. Connect the client to /mcp/servers/<name> for one of them.`,
    );
  }
}

/** An affinity may hold a session's id, so the store gets only its digest. */
function keyOf(affinity: string, server: string): string {
  return `app-opened:${hash("sha256", JSON.stringify([affinity, server]), "base64url")}`;
}
