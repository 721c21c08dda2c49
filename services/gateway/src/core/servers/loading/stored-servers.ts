import { messageOf } from "@toolyard/base";
import { parseServer, type ServerEntry } from "@toolyard/config";
import type { Sealer, Store } from "@toolyard/store";
import { createSharedList, type SharedList } from "./shared-list.ts";

/** The servers that were added through the API in Redis mode, where replicas share no file. */
export class StoredServers {
  readonly list: SharedList<[name: string, definition: unknown]>;

  constructor(store: Store, sealer: Sealer) {
    this.list = createSharedList(store, sealer, "servers");
  }

  async read(): Promise<ServerEntry[]> {
    return (await this.list.read()).map(([name, definition]) => {
      try {
        return { name, definition, config: parseServer(name, definition).config };
      } catch (error) {
        return { name, definition, error: messageOf(error) };
      }
    });
  }

  /** With no definition, removes the server. */
  write(name: string, definition?: unknown): Promise<void> {
    return this.list.change((stored) => {
      const definitions = new Map(stored);
      if (definition === undefined) definitions.delete(name);
      else definitions.set(name, definition);
      return [...definitions];
    });
  }
}
