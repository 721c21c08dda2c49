import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { expect, onTestFinished } from "vitest";
import { openSqliteStore } from "./sqlite/sqlite-store.ts";

/** A path in a folder that is removed after the test. */
export function scratchPath(name = "store.db"): string {
  const folder = mkdtempSync(join(tmpdir(), "toolyard-store-"));
  onTestFinished(() => rmSync(folder, { recursive: true, force: true }));
  return join(folder, name);
}

/** A store that is closed after the test, and fails it on any background error. */
export function scratchStore(file = scratchPath()): ReturnType<typeof openSqliteStore> {
  const errors: unknown[] = [];
  const store = openSqliteStore(file, (error) => errors.push(error));
  onTestFinished(async () => {
    await store.close();
    expect(errors).toEqual([]);
  });
  return store;
}
