import { messageOf } from "@toolyard/base";
import { parseServer, type ServerEntry } from "@toolyard/config";
import type { Sealer, Store } from "@toolyard/store";
import { Vault } from "@toolyard/store";

/** The key of the sealed list, and the channel on which its changes are announced. */
const SERVERS = "servers";

type Definitions = Array<[name: string, definition: unknown]>;

export type StoredServers = ReturnType<typeof createStoredServers>;

/** The servers that were added through the API in Redis mode, where replicas share no file. */
export function createStoredServers(store: Store, sealer: Sealer) {
  const vault = new Vault(store, sealer);

  async function read(): Promise<ServerEntry[]> {
    return ((await vault.read<Definitions>(SERVERS)) ?? []).map(([name, definition]) => {
      try {
        return { name, definition, config: parseServer(name, definition).config };
      } catch (error) {
        return { name, definition, error: messageOf(error) };
      }
    });
  }

  /** With no definition, removes the server. */
  async function write(name: string, definition?: unknown): Promise<void> {
    await vault.change<Definitions>(SERVERS, (stored) => {
      const definitions = new Map(stored);
      if (definition === undefined) definitions.delete(name);
      else definitions.set(name, definition);
      return [...definitions];
    });
    await store.publish(SERVERS, "");
  }

  return { read, write, channel: SERVERS };
}
