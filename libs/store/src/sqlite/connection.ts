import { messageOf } from "@toolyard/base";
import type Database from "libsql";
import { hasCode, StoreError } from "../store-error.ts";
import { BUSY_TIMEOUT_MS, openDatabase } from "./open-database.ts";

type Bindings = Record<string, Buffer | string | number | null>;
type Statement = Database.Statement<unknown[]>;

/**
 * Prepared statements and transactions, made safe against one habit of libsql: it never resets a statement
 * that failed. Such a statement runs again with its old parameters, and one that found the database busy
 * keeps later writes from committing although they report success. So writes go through `write`, which takes
 * the lock before any statement runs, and a connection on which a statement failed is replaced.
 */
export class Connection {
  readonly #file: string;
  readonly #statements = new Map<string, Statement>();
  #database: Database.Database | undefined;
  #isClosed = false;

  constructor(file: string) {
    this.#file = file;
    this.#database = openDatabase(file);
  }

  row<Row extends unknown[]>(sql: string, parameters: Bindings): Row | undefined {
    // The driver does not type rows; the caller states the columns beside its query.
    return this.#execute(sql, (statement) => statement.get(parameters)) as Row | undefined;
  }

  rows<Row extends unknown[]>(sql: string, parameters: Bindings): Row[] {
    // The driver does not type rows; the caller states the columns beside its query.
    return this.#execute(sql, (statement) => statement.all(parameters)) as Row[];
  }

  /** Returns the number of rows changed. Call it only inside `write`. */
  run(sql: string, parameters: Bindings): number {
    return this.#execute(sql, (statement) => statement.run(parameters).changes);
  }

  write<T>(work: () => T): T {
    const database = this.#open();
    try {
      database.exec("BEGIN IMMEDIATE");
      const result = work();
      database.exec("COMMIT");
      return result;
    } catch (error) {
      rollBack(database);
      throw this.#explain(error);
    }
  }

  close(): void {
    this.#isClosed = true;
    try {
      // libsql keeps the file open until its statements are garbage collected, which may be never, so the
      // checkpoint that SQLite makes on closing has to be asked for.
      this.#database?.exec("PRAGMA wal_checkpoint(PASSIVE)");
    } finally {
      this.#discard();
    }
  }

  #execute<T>(sql: string, use: (statement: Statement) => T): T {
    const database = this.#open();
    try {
      return use(this.#statements.get(sql) ?? this.#prepare(database, sql));
    } catch (error) {
      this.#discard();
      throw this.#explain(error);
    }
  }

  #prepare(database: Database.Database, sql: string): Statement {
    const statement = database.prepare(sql);
    // Rows as arrays are cheaper, and lack the `_metadata` that libsql adds to objects.
    if (statement.reader) statement.raw();
    this.#statements.set(sql, statement);
    return statement;
  }

  #open(): Database.Database {
    if (this.#isClosed) {
      throw new StoreError(
        "The store is closed because Toolyard is stopping. Try again once it has restarted.",
      );
    }
    this.#database ??= openDatabase(this.#file);
    return this.#database;
  }

  #discard(): void {
    const database = this.#database;
    if (!database) return;
    this.#database = undefined;
    this.#statements.clear();
    rollBack(database);
    database.close();
  }

  #explain(error: unknown): StoreError {
    if (error instanceof StoreError) return error;
    const problem = hasCode(error, "SQLITE_BUSY")
      ? `stayed locked for ${BUSY_TIMEOUT_MS} ms. Stop the program that holds it, then try again.`
      : `failed (${messageOf(error)}). Check that the disk has room and that the file is intact.`;
    return new StoreError(`The store ${this.#file} ${problem}`, { cause: error });
  }
}

function rollBack(database: Database.Database): void {
  // Reading `inTransaction` on a closed connection aborts the process.
  if (database.open && database.inTransaction) database.exec("ROLLBACK");
}
