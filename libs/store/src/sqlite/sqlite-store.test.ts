import { chmodSync, copyFileSync, readFileSync, statSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import Database from "libsql";
import { afterEach, beforeEach, describe, expect, it, onTestFinished, vi } from "vitest";
import { entriesOf } from "../../../../test/support/store-entries.mjs";
import { scratchPath, scratchStore } from "../scratch.fixture.ts";
import { StoreError } from "../store-error.ts";

function connect(file: string): Database.Database {
  const database = new Database(file);
  onTestFinished(() => void database.close());
  return database;
}

function countRows(file: string, table: string): number {
  return connect(file).prepare(`SELECT 1 FROM ${table}`).all().length;
}

function modeOf(path: string): number {
  return statSync(path).mode & 0o777;
}

function expectRefusal(file: string, message: RegExp): void {
  chmodSync(file, 0o644);
  const before = readFileSync(file);
  expect(() => scratchStore(file)).toThrow(StoreError);
  expect(() => scratchStore(file)).toThrow(message);
  expect(readFileSync(file).equals(before)).toBe(true);
  expect(modeOf(file)).toBe(0o644);
}

describe("the file", () => {
  it("is private to its owner, with its folder and side files", async () => {
    const file = scratchPath("new/store.db");
    await scratchStore(file).set("key", "value");
    expect(modeOf(dirname(file))).toBe(0o700);
    expect([file, `${file}-wal`, `${file}-shm`].map(modeOf)).toEqual([0o600, 0o600, 0o600]);
  });

  it("can be copied after close, and the copy is made private", async () => {
    const [file, copy] = [scratchPath(), scratchPath()];
    const store = scratchStore(file);
    await store.set("key", "value");
    await store.close();
    copyFileSync(file, copy);
    chmodSync(copy, 0o644);
    expect(await scratchStore(copy).get("key")).toBe("value");
    expect([copy, `${copy}-wal`, `${copy}-shm`].map(modeOf)).toEqual([0o600, 0o600, 0o600]);
  });

  it("is refused untouched when its format is newer", async () => {
    const file = scratchPath();
    await scratchStore(file).close();
    connect(file).exec("PRAGMA user_version = 3; PRAGMA wal_checkpoint(TRUNCATE)");
    expectRefusal(file, /newer Toolyard \(store format 3/);
  });

  it.each([0, 1])("is refused untouched when it is another program's database at version %d", (version) => {
    const file = scratchPath();
    connect(file).exec(`CREATE TABLE entries (name); PRAGMA user_version = ${version}`);
    expectRefusal(file, /is not a Toolyard store/);
  });

  it.each([1, 20, 5000])("is refused untouched when it is %d bytes of text", (length) => {
    const file = scratchPath();
    writeFileSync(file, "x".repeat(length));
    expectRefusal(file, /is not a Toolyard store/);
  });

  it("is named when it cannot be opened", () => {
    const blocker = scratchPath();
    writeFileSync(blocker, "");
    for (const file of [join(blocker, "store.db"), dirname(blocker)]) {
      expect(() => scratchStore(file)).toThrow(`Cannot open the store ${file}`);
    }
  });
});

describe("after a failure", () => {
  it("commits writes that follow a busy timeout", async () => {
    const file = scratchPath();
    const store = scratchStore(file);
    const rival = connect(file);
    rival.exec("BEGIN IMMEDIATE");
    await expect(store.increment("refused", 60_000)).rejects.toThrow(/stayed locked for 5000 ms/);
    expect(await store.get("refused")).toBeUndefined();
    rival.exec("COMMIT");

    await store.set("key", "value");
    expect(await entriesOf(scratchStore(file))).toEqual([{ key: "key", value: "value" }]);
  });

  it("commits writes that follow a failed statement", async () => {
    const file = scratchPath();
    const store = scratchStore(file);
    connect(file).exec(`
      CREATE TRIGGER refuse BEFORE INSERT ON key_values WHEN length(NEW.value) = 0
      BEGIN SELECT RAISE(ABORT, 'no room'); END
    `);
    await expect(store.set("refused", "")).rejects.toThrow(/failed \(no room\)/);

    await store.set("key", "value");
    expect(await entriesOf(scratchStore(file))).toEqual([{ key: "key", value: "value" }]);
  });
});

describe("background work", () => {
  beforeEach(() => void vi.useFakeTimers());
  afterEach(() => void vi.useRealTimers());

  it("hides an expired row at once and sweeps it later", async () => {
    const file = scratchPath();
    const store = scratchStore(file);
    await store.set("brief", "", 10);
    await store.set("kept", "");
    vi.advanceTimersByTime(10);
    expect(await store.get("brief")).toBeUndefined();
    expect(countRows(file, "key_values")).toBe(2);
    vi.advanceTimersByTime(1000);
    expect(countRows(file, "key_values")).toBe(1);
  });

  it("writes a message only for another process, and sweeps it", async () => {
    const file = scratchPath();
    const [store, other] = [scratchStore(file), scratchStore(file)];
    const handler = vi.fn();
    await store.subscribe("news", () => {});
    await other.subscribe("weather", handler);
    await store.publish("news", "local");
    expect(countRows(file, "messages")).toBe(0);

    await store.publish("weather", "first");
    expect(countRows(file, "messages")).toBe(1);
    vi.advanceTimersByTime(60_000);
    expect(countRows(file, "messages")).toBe(0);

    await store.publish("weather", "second");
    vi.advanceTimersByTime(50);
    expect(handler.mock.calls).toEqual([["first"], ["second"]]);
  });

  it("polls only while there are subscriptions", async () => {
    const store = scratchStore();
    const idleTimers = vi.getTimerCount();
    const unsubscribe = await store.subscribe("news", () => {});
    expect(vi.getTimerCount()).toBeGreaterThan(idleTimers);
    unsubscribe();
    expect(vi.getTimerCount()).toBe(idleTimers);
    await store.subscribe("news", () => {});
    await store.close();
    expect(vi.getTimerCount()).toBe(0);
  });

  it("subscribes again after sleeping past its lease", async () => {
    const file = scratchPath();
    const [store, sleeper] = [scratchStore(file), scratchStore(file)];
    await sleeper.subscribe("news", () => {});
    vi.setSystemTime(Date.now() + 3_600_000);
    vi.advanceTimersByTime(1000);
    expect(countRows(file, "subscriptions")).toBe(0);
    vi.advanceTimersByTime(1000);
    expect(await store.publish("news", "")).toBe(true);
  });
});
