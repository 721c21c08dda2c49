import { chmodSync, mkdirSync, statSync, writeFileSync } from "node:fs";
import { dirname } from "node:path";
import { messageOf } from "@toolyard/base";
import Database from "libsql";
import { hasCode, StoreError } from "../store-error.ts";
import { ensureFormat, notAStore } from "./format.ts";

export const BUSY_TIMEOUT_MS = 5000;
const WAL_RETRY_MS = 5;

export function openDatabase(file: string): Database.Database {
  let database: Database.Database | undefined;
  try {
    createIfAbsent(file);
    // SQLite takes a file of one byte for an empty database, and would overwrite it.
    if (statSync(file).size === 1) throw notAStore(file);
    database = new Database(file, { timeout: BUSY_TIMEOUT_MS });
    ensureFormat(database, file);
    restrictToOwner(file);
    enableWal(database);
    database.exec(`
      PRAGMA synchronous = NORMAL;
      PRAGMA foreign_keys = ON;
      PRAGMA journal_size_limit = ${16 * 1024 * 1024};
    `);
    return database;
  } catch (error) {
    database?.close();
    if (error instanceof StoreError) throw error;
    if (hasCode(error, "SQLITE_NOTADB")) throw notAStore(file);
    throw new StoreError(
      `Cannot open the store ${file} (${messageOf(error)}). Check the path and its permissions, or choose another folder with --data-dir.`,
      { cause: error },
    );
  }
}

/**
 * SQLite would create the file readable by all. An existing file must not be opened here: closing any
 * descriptor of it drops the POSIX locks of every connection in this process.
 */
function createIfAbsent(file: string): void {
  mkdirSync(dirname(file), { recursive: true, mode: 0o700 });
  try {
    writeFileSync(file, "", { flag: "wx", mode: 0o600 });
  } catch (error) {
    if (!hasCode(error, "EEXIST")) throw error;
  }
}

/** A store restored from a backup may be too open. Side files made later take the database's mode. */
function restrictToOwner(file: string): void {
  for (const path of [file, `${file}-wal`, `${file}-shm`]) {
    const stats = statSync(path, { throwIfNoEntry: false });
    if (stats && (stats.mode & 0o077) !== 0) chmodSync(path, 0o600);
  }
}

/** Switching to WAL upgrades a read lock, and SQLite does not apply the busy timeout to such upgrades. */
function enableWal(database: Database.Database): void {
  const deadline = performance.now() + BUSY_TIMEOUT_MS;
  for (;;) {
    try {
      database.exec("PRAGMA journal_mode = WAL");
      return;
    } catch (error) {
      if (!hasCode(error, "SQLITE_BUSY") || performance.now() >= deadline) throw error;
      Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, WAL_RETRY_MS);
    }
  }
}
