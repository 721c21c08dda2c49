import { statfs } from "node:fs/promises";
import { resolve } from "node:path";
import { messageOf } from "@toolyard/base";
import { createBlockStorage } from "../audit/block-storage.ts";
import type { StoreAudit } from "../audit/ports.ts";
import type { Store, StoreSpace } from "../store.ts";
import { StoreError } from "../store-error.ts";
import { createAuditBlocks } from "./audit-blocks.ts";
import { createAuditJournal } from "./audit-journal.ts";
import { Channels } from "./channels.ts";
import { Connection } from "./connection.ts";
import { createEntries } from "./entries.ts";
import { createRecords } from "./records.ts";
import { repeat } from "./repeat.ts";
import { SWEEP_MS, sweep } from "./sweep.ts";

const FILE_BYTES = `
  SELECT page_count * page_size, freelist_count * page_size
  FROM pragma_page_count, pragma_freelist_count, pragma_page_size
`;

/**
 * Opens or creates the store in `file`, which several processes may share.
 * `onError` is called for background failures and for handlers that throw.
 */
export function openSqliteStore(
  file: string,
  onError: (error: unknown) => void,
): Store & { audit: StoreAudit } {
  // libsql would take a relative name such as "http://…" or "file:…" for a URL.
  const connection = new Connection(resolve(file));
  const channels = new Channels(connection, onError);
  const stopSweeping = repeat(SWEEP_MS, () => sweep(connection), onError);

  async function space(): Promise<StoreSpace> {
    const [inFile = 0, unused = 0] = connection.row<[number, number]>(FILE_BYTES, {}) ?? [];
    const { bavail, bsize } = await statfs(file).catch((error) => {
      throw new StoreError(`The disk of the store ${file} cannot be read (${messageOf(error)}).`);
    });
    return { usedBytes: inFile - unused, limitBytes: inFile + bavail * bsize };
  }

  async function close(): Promise<void> {
    stopSweeping();
    // A failure to close must not stop a shutdown: whatever it leaves behind expires or is recovered.
    for (const part of [channels, connection]) {
      try {
        part.close();
      } catch (error) {
        onError(error);
      }
    }
  }

  return {
    ...createEntries(connection),
    ...createRecords(connection),
    audit: {
      journal: createAuditJournal(connection),
      storage: createBlockStorage(createAuditBlocks(connection)),
    },
    publish: async (channel, message) => channels.publish(channel, message),
    subscribe: async (channel, handler) => channels.subscribe(channel, handler),
    durably: (write) => write(),
    space,
    close,
  };
}
