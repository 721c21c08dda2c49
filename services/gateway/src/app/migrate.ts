import { existsSync } from "node:fs";
import { join } from "node:path";
import {
  type ExpiringEntry,
  type ExportedRecord,
  importIntoRedis,
  isSealed,
  keyCheckOf,
  loadSecretKey,
  type RedisAddress,
  type Sealer,
  SqliteExport,
  StoreError,
  sealerOf,
  sealingContextOf,
} from "@toolyard/store";
import { HANDOVER_CHANNEL, JOB_LEASES } from "../features/jobs/lifecycle/leases.ts";
import { JOBS } from "../features/jobs/lifecycle/records.ts";
import type { BackendOptions } from "./backend.ts";

export interface MigrateOptions extends BackendOptions {
  redis: RedisAddress;
}

export interface Migration {
  entries: number;
  /** The file that holds the key for Redis, if no `secretKey` was given. */
  keyFile?: string;
  /** How many expiring entries no key could open. They were copied unchanged. */
  unopened: number;
}

/** Whether a gateway is running on the data directory. A killed one counts as running for 10 s. */
export function hasEmbeddedGateway(dataDir: string): boolean {
  const file = join(dataDir, "state.db");
  if (!existsSync(file)) return false;
  const store = new SqliteExport(file);
  try {
    return store.hasSubscriber(HANDOVER_CHANNEL);
  } finally {
    store.close();
  }
}

/**
 * Copies an embedded gateway's store into an unused Redis. Sealed values are sealed again with `secretKey`
 * or, if there is none, keep the data directory's key.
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

  /** `key` is what the value is sealed to. */
  function reseal({ key, value, expiresAt }: ExpiringEntry, sealer: Sealer): string {
    if (!isSealed(value)) return value;
    for (const candidate of sealers) {
      const text = candidate.open(value, key);
      if (text !== undefined) return sealer.seal(text, key);
    }
    if (expiresAt === undefined) {
      throw new StoreError(
        `${JSON.stringify(key)} in ${file} was encrypted with another key, so nothing was copied. Give that key as TOOLYARD_SECRET_KEY_PREVIOUS.`,
      );
    }
    migration.unopened++;
    return value;
  }

  function* entries(sealer: Sealer): Iterable<ExpiringEntry> {
    for (const entry of source.entries) {
      // Large messages on their way to a process, and format 1's leases on jobs, mean nothing in another store.
      if (entry.key.startsWith("parcel:") || entry.key.startsWith("job-open:")) continue;
      migration.entries++;
      yield { ...entry, value: reseal(entry, sealer) };
    }
    yield keyCheckOf(sealer);
  }

  function* collectionRecords(sealer: Sealer): Iterable<ExportedRecord> {
    for (const record of source.collectionRecords) {
      // Every job is finished, but one that was cancelled with no gateway running still has a lease.
      if (record.collection === JOB_LEASES) continue;
      migration.entries++;
      const key = sealingContextOf(record.collection, record.id);
      yield { ...record, value: reseal({ key, value: record.value }, sealer) };
    }
  }

  function requireStopped(): void {
    if (!source.hasSubscriber(HANDOVER_CHANNEL)) return;
    throw new StoreError(
      `A gateway is running on ${dataDir}, and what it went on to store would be left behind. Stop it, then run this again. One that was killed counts as running for 10 s.`,
    );
  }

  /** A copied job could run from both stores, or on a different server with the same name. */
  function requireJobsOver(): void {
    let unfinished = 0;
    // A job has no expiry until it is finished. Until a gateway has moved it, it may be under format 1's key.
    for (const { key } of source.permanentEntries) if (key.startsWith("job:")) unfinished++;
    for (const { collection, expiresAt } of source.collectionRecords)
      if (collection === JOBS && !expiresAt) unfinished++;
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
      // Every change that matters alters a lasting entry or adds an audit entry, and so the digest.
      if (source.digest() !== digest)
        throw new StoreError(`${file} changed while it was read, so nothing was copied. Run this again.`);
    }
    const contents = {
      entries: entries(target),
      collectionRecords: collectionRecords(target),
      audit: source.audit,
    };
    await importIntoRedis(redis, contents, { confirm });
    return migration;
  } finally {
    source.close();
  }
}
