import type Database from "libsql";
import { FORMAT_VERSION, WAS_FORMAT_1 } from "../format.ts";
import { StoreError } from "../store-error.ts";

/** "TYRD" in ASCII. */
const APPLICATION_ID = 0x54595244;

// Callers' text is kept in blobs because libsql cuts a TEXT value at its first NUL.
// Times are milliseconds since the Unix epoch.
const FORMAT_1 = `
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
`;

// Replacing the table `entries` makes every read and write of a process of format 1 fail.
// It is copied because, after ALTER TABLE RENAME, libsql's checkpoints fail on that connection.
const FORMAT_2 = `
  CREATE TABLE key_values (
    key        BLOB NOT NULL PRIMARY KEY,
    expires_at INTEGER,
    value      BLOB NOT NULL
  ) STRICT;
  CREATE INDEX key_values_by_expiry ON key_values (expires_at) WHERE expires_at IS NOT NULL;
  INSERT INTO key_values SELECT key, expires_at, value FROM entries;
  DROP TABLE entries;

  CREATE TABLE collection_records (
    number     INTEGER PRIMARY KEY,
    collection TEXT NOT NULL,
    id         BLOB NOT NULL,
    expires_at INTEGER,
    value      BLOB NOT NULL,
    UNIQUE (collection, id)
  ) STRICT;
  CREATE INDEX collection_records_by_expiry ON collection_records (expires_at) WHERE expires_at IS NOT NULL;

  CREATE TABLE collection_index (
    collection TEXT NOT NULL,
    key        BLOB NOT NULL,
    record     INTEGER NOT NULL REFERENCES collection_records (number) ON DELETE CASCADE,
    PRIMARY KEY (collection, key)
  ) STRICT, WITHOUT ROWID;
  CREATE INDEX collection_index_by_record ON collection_index (record);

  CREATE TABLE collection_revisions (
    collection TEXT NOT NULL PRIMARY KEY,
    revision   INTEGER NOT NULL
  ) STRICT, WITHOUT ROWID;

  -- This table holds format 1's audit log until that has been moved.
  CREATE TRIGGER records_are_closed BEFORE INSERT ON records
  BEGIN SELECT RAISE(ABORT, 'This store has been upgraded to format 2.'); END;

  CREATE TABLE audit_running (
    writer     TEXT NOT NULL,
    written_at INTEGER NOT NULL,
    entries    TEXT NOT NULL
  ) STRICT;
  CREATE TABLE audit_outbox (
    id      INTEGER PRIMARY KEY AUTOINCREMENT,
    entries TEXT NOT NULL
  ) STRICT;
  CREATE TABLE audit_blocks (
    key  TEXT NOT NULL PRIMARY KEY,
    body BLOB NOT NULL
  ) STRICT;
  CREATE TABLE audit_index (
    term TEXT NOT NULL,
    key  TEXT NOT NULL,
    PRIMARY KEY (term, key)
  ) STRICT, WITHOUT ROWID;
  CREATE TABLE audit_counters (
    width INTEGER NOT NULL,
    start INTEGER NOT NULL,
    scope TEXT NOT NULL,
    bin   INTEGER NOT NULL,
    calls INTEGER NOT NULL,
    PRIMARY KEY (width, start, scope, bin)
  ) STRICT, WITHOUT ROWID;

  PRAGMA user_version = 2;
`;

const MARK_AS_UPGRADED = `INSERT INTO key_values (key, value) VALUES (CAST('${WAS_FORMAT_1}' AS BLOB), x'')`;
const RUNNING_PROCESS = "SELECT 1 FROM subscribers WHERE expires_at > :now";

const IDENTIFY = `
  SELECT application_id, user_version, (SELECT count(*) FROM sqlite_schema)
  FROM pragma_application_id, pragma_user_version
`;

/** Brings a blank or older database to the current format in one transaction, and refuses any other without writing. */
export function ensureFormat(database: Database.Database, file: string): void {
  if (versionOf(database, file) === FORMAT_VERSION) return;
  database.exec("BEGIN IMMEDIATE");
  try {
    // Another process may have done this while this one waited for the write lock.
    const version = versionOf(database, file);
    if (version === 0) database.exec(FORMAT_1 + FORMAT_2);
    if (version === 1) {
      if (database.prepare(RUNNING_PROCESS).all({ now: Date.now() }).length > 0) throw olderIsRunning(file);
      database.exec(FORMAT_2 + MARK_AS_UPGRADED);
    }
    database.exec("COMMIT");
  } finally {
    if (database.inTransaction) database.exec("ROLLBACK");
  }
}

function olderIsRunning(file: string): StoreError {
  return new StoreError(
    `An older Toolyard is running on ${file}, so the store was not upgraded to format ${FORMAT_VERSION}. Stop that gateway or node, then try again. One that was killed counts as running for 10 s.`,
  );
}

export function notAStore(file: string): StoreError {
  return new StoreError(
    `${file} is not a Toolyard store, and was left as it is. Move it away, or choose another folder with --data-dir.`,
  );
}

/** A blank database has version 0. */
function versionOf(database: Database.Database, file: string): number {
  // The driver does not type rows; this query always gives one row of three integers.
  const [application, version, objects] = database.prepare(IDENTIFY).raw().get() as [number, number, number];
  if (application === 0 && version === 0 && objects === 0) return 0;
  if (application !== APPLICATION_ID || version < 1) throw notAStore(file);
  if (version > FORMAT_VERSION) {
    throw new StoreError(
      `${file} was written by a newer Toolyard (store format ${version}; this version reads format ${FORMAT_VERSION}), and was left as it is. Upgrade Toolyard, or choose another folder with --data-dir.`,
    );
  }
  return version;
}
