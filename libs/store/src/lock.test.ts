import { expect, it, onTestFinished, vi } from "vitest";
import { entriesOf } from "../../../test/support/store-entries.mjs";
import { withLock } from "./lock.ts";
import { scratchStore } from "./scratch.fixture.ts";
import { StoreError } from "./store-error.ts";

it("runs holders one at a time and returns each result", async () => {
  const store = scratchStore();
  let holders = 0;
  async function work(): Promise<number> {
    holders += 1;
    await new Promise(setImmediate);
    return holders--;
  }
  expect(await Promise.all([1, 2, 3].map(() => withLock(store, "name", work)))).toEqual([1, 1, 1]);
});

it("releases the lock when the work fails", async () => {
  const store = scratchStore();
  await expect(withLock(store, "name", () => Promise.reject(new Error("failed")))).rejects.toThrow("failed");
  expect(await entriesOf(store)).toEqual([]);
});

it("bounds the wait, names the lock, and leaves other locks free", async () => {
  const store = scratchStore();
  await withLock(store, "refresh/github", async () => {
    const waiter = withLock(store, "refresh/github", async () => {}, { waitMs: 30 });
    await expect(waiter).rejects.toThrow(StoreError);
    await expect(waiter).rejects.toThrow(/"refresh\/github".*30 ms/);
    expect(await withLock(store, "refresh/linear", async () => "free", { waitMs: 0 })).toBe("free");
  });
});

it("renews the lock while the work runs", async () => {
  vi.useFakeTimers();
  onTestFinished(() => void vi.useRealTimers());
  const store = scratchStore();
  await withLock(store, "name", async () => {
    await vi.advanceTimersByTimeAsync(60_000);
    await expect(withLock(store, "name", async () => {}, { waitMs: 0 })).rejects.toThrow(StoreError);
  });
});

it("does not release a lock that has passed to another holder", async () => {
  const store = scratchStore();
  await withLock(store, "name", () => store.set("lock:name", "successor"));
  expect(await store.get("lock:name")).toBe("successor");
});

it("returns the work's result when the lock cannot be released", async () => {
  const store = scratchStore();
  expect(await withLock(store, "name", () => store.close().then(() => "done"))).toBe("done");
});
