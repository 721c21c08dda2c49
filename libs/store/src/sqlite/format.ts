import type Database from "libsql";
import { StoreError } from "../store-error.ts";

const FORMAT_VERSION = 1;
/** "TYRD" in ASCII. */
const APPLICATION_ID = 0x54595244;

// Callers' text is kept in blobs because libsql cuts a TEXT value at its first NUL.
// Times are milliseconds since the Unix epoch.
const SCHEMA = `
  CREATE TABLE entries (
    key        BLOB NOT NULL PRIMARY KEY,
    expires_at INTEGER,
    value      BLOB NOT NULL
  ) STRICT;
  CREATE INDEX entries_by_expiry ON entries (expires_at) WHERE expires_at IS NOT NULL;

  CREATE TABLE subscribers (
    id         TEXT NOT NULL PRIMARY KEY,
    expires_at INTEGER NOT NULL
  ) STRICT, WITHOUT ROWID;

  CREATE TABLE subscriptions (
    channel    BLOB NOT NULL,
    subscriber TEXT NOT NULL REFERENCES subscribers (id) ON DELETE CASCADE,
    PRIMARY KEY (channel, subscriber)
  ) STRICT, WITHOUT ROWID;
  CREATE INDEX subscriptions_by_subscriber ON subscriptions (subscriber);

  -- Readers remember the last id they saw, so an id must never be used twice.
  CREATE TABLE messages (
    id         INTEGER PRIMARY KEY AUTOINCREMENT,
    subscriber TEXT NOT NULL,
    expires_at INTEGER NOT NULL,
    channel    BLOB NOT NULL,
    body       BLOB NOT NULL
  ) STRICT;
  CREATE INDEX messages_by_subscriber ON messages (subscriber);
  CREATE INDEX messages_by_expiry ON messages (expires_at);

  CREATE TABLE records (
    id         INTEGER PRIMARY KEY AUTOINCREMENT,
    log        TEXT NOT NULL,
    expires_at INTEGER NOT NULL,
    body       BLOB NOT NULL
  ) STRICT;
  CREATE INDEX records_by_log ON records (log);
  CREATE INDEX records_by_expiry ON records (expires_at);

  PRAGMA application_id = ${APPLICATION_ID};
  PRAGMA user_version = ${FORMAT_VERSION};
`;

const IDENTIFY = `
  SELECT application_id, user_version, (SELECT count(*) FROM sqlite_schema)
  FROM pragma_application_id, pragma_user_version
`;

/** Creates the schema in a blank database, accepts a current one, and refuses any other without writing. */
export function ensureFormat(database: Database.Database, file: string): void {
  if (identify(database, file) === "current") return;
  database.exec("BEGIN IMMEDIATE");
  try {
    // Another process may have created the schema while this one waited for the write lock.
    if (identify(database, file) === "blank") database.exec(SCHEMA);
    database.exec("COMMIT");
  } finally {
    if (database.inTransaction) database.exec("ROLLBACK");
  }
}

export function notAStore(file: string): StoreError {
  return new StoreError(
    `${file} is not a Toolyard store, and was left as it is. Move it away, or choose another folder with --data-dir.`,
  );
}

function identify(database: Database.Database, file: string): "blank" | "current" {
  // The driver does not type rows; this query always gives one row of three integers.
  const [application, version, objects] = database.prepare(IDENTIFY).raw().get() as [number, number, number];
  if (application === 0 && version === 0 && objects === 0) return "blank";
  if (application !== APPLICATION_ID || version < 1) throw notAStore(file);
  if (version > FORMAT_VERSION) {
    throw new StoreError(
      `${file} was written by a newer Toolyard (store format ${version}; this version reads format ${FORMAT_VERSION}), and was left as it is. Upgrade Toolyard, or choose another folder with --data-dir.`,
    );
  }
  return "current";
}
