import { existsSync } from "node:fs";
import { join } from "node:path";
import {
  type ExportedEntry,
  importIntoRedis,
  isSealed,
  keyCheckOf,
  loadSecretKey,
  type RedisAddress,
  type Sealer,
  SqliteExport,
  StoreError,
  sealerOf,
} from "@toolyard/store";
import { HANDOVER_CHANNEL, isJobLeaseKey } from "../features/jobs/leases.ts";
import { isUnfinishedJob } from "../features/jobs/records.ts";
import type { BackendOptions } from "./backend.ts";

export interface MigrateOptions extends BackendOptions {
  redis: RedisAddress;
}

export interface Migration {
  entries: number;
  /** Where the key that the Redis needs is kept, if it is not the `secretKey` that was given. */
  keyFile?: string;
  /** Entries that will expire, and that none of the keys opens. They were copied as they are. */
  unopened: number;
}

/** Whether a gateway runs or drains on the data directory's store. One that was killed does for 10 s. */
export function hasEmbeddedGateway(dataDir: string): boolean {
  const file = join(dataDir, "state.db");
  if (!existsSync(file)) return false;
  const store = new SqliteExport(file);
  try {
    return store.isHeard(HANDOVER_CHANNEL);
  } finally {
    store.close();
  }
}

/**
 * Copies an embedded gateway's store into an unused Redis. What is sealed is sealed anew with
 * `secretKey`, or stays with the data directory's key if there is none.
 */
export async function migrateToRedis(options: MigrateOptions): Promise<Migration> {
  const { dataDir, redis, secretKey, previousSecretKey } = options;
  const [file, keyFile] = [join(dataDir, "state.db"), join(dataDir, "secret.key")];
  if (!existsSync(file))
    throw new StoreError(
      `There is no ${file}, so there is nothing to copy. --data-dir names another folder.`,
    );
  const ownKey = existsSync(keyFile) ? loadSecretKey(keyFile) : undefined;
  const sealers = [secretKey, ownKey, previousSecretKey].flatMap((key) => (key ? sealerOf(key) : []));
  const [target] = sealers;
  if (!target || !(secretKey ?? ownKey))
    throw new StoreError(`There is no ${keyFile}. Set TOOLYARD_SECRET_KEY to the gateway's key.`);

  const source = new SqliteExport(file);
  const migration: Migration = { entries: 0, unopened: 0, keyFile: secretKey ? undefined : keyFile };

  function reseal({ key, value, expiresAt }: ExportedEntry, sealer: Sealer): string {
    for (const candidate of sealers) {
      const text = candidate.open(value, key);
      if (text !== undefined) return sealer.seal(text, key);
    }
    if (expiresAt === undefined) {
      throw new StoreError(
        `"${key}" in ${file} was encrypted with another key, so nothing was copied. Give that key as TOOLYARD_SECRET_KEY_PREVIOUS.`,
      );
    }
    migration.unopened++;
    return value;
  }

  function* entries(sealer: Sealer): Iterable<ExportedEntry> {
    for (const entry of source.entries) {
      // A parcel is a message on its way to a process, and is sealed to its channel.
      if (entry.key.startsWith("parcel:")) continue;
      // Every job is over, but one that was cancelled with no gateway running is still in custody.
      if (isJobLeaseKey(entry.key)) continue;
      migration.entries++;
      yield { ...entry, value: isSealed(entry.value) ? reseal(entry, sealer) : entry.value };
    }
    yield keyCheckOf(sealer);
  }

  function requireStopped(): void {
    if (!source.isHeard(HANDOVER_CHANNEL)) return;
    throw new StoreError(
      `A gateway is running on ${dataDir}, and what it went on to store would be left behind. Stop it, then run this again. One that was killed counts as running for 10 s.`,
    );
  }

  /** A copy of one could run in both stores, or on a server of the same name from another servers file. */
  function requireJobsOver(): void {
    let unfinished = 0;
    for (const entry of source.lasting) if (isUnfinishedJob(entry)) unfinished++;
    if (unfinished === 0) return;
    throw new StoreError(
      `${file} has ${unfinished} unfinished ${unfinished === 1 ? "job" : "jobs"}, so nothing was copied. "toolyard job list" shows what is queued or running. End each with "toolyard job cancel ID", or start the gateway and use "toolyard job wait ID". Then run this again.`,
    );
  }

  try {
    requireStopped();
    const digest = source.digest();
    requireJobsOver();
    function confirm(): void {
      requireStopped();
      // A change that matters is to a lasting entry or, as when a token that expires is revoked, is audited.
      if (source.digest() !== digest)
        throw new StoreError(`${file} changed while it was read, so nothing was copied. Run this again.`);
    }
    const contents = { entries: entries(target), records: source.records };
    await importIntoRedis(redis, contents, { timeOf: timeOfBatch, confirm });
    return migration;
  } finally {
    source.close();
  }
}

/** The audit log is the only log, and each of its records is a batch that says when it was written. */
function timeOfBatch(text: string): number | undefined {
  try {
    const { at } = JSON.parse(text);
    return typeof at === "number" ? at : undefined;
  } catch {
    return undefined;
  }
}
