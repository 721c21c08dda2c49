import { expect, it } from "vitest";
import { scratchStore } from "../scratch.fixture.ts";
import { createSealer, deriveKey } from "./sealer.ts";
import { UNCHANGED, Vault, WrongKey } from "./vault.ts";

const sealer = createSealer(deriveKey("secret", "test"));

it("writes nothing for UNCHANGED, and resolves with the stored value", async () => {
  const store = scratchStore();
  const vault = new Vault(store, sealer);
  expect(await vault.change("key", () => UNCHANGED)).toBeUndefined();
  await vault.write("key", { count: 1 });
  const sealed = await store.get("key");
  expect(await vault.change("key", () => UNCHANGED, 0)).toEqual({ count: 1 });
  expect(await store.get("key")).toBe(sealed);
});

it("writes a value that was changed in place", async () => {
  const vault = new Vault(scratchStore(), sealer);
  await vault.write("key", [1]);
  await vault.change<number[]>("key", (list) => list?.fill(2));
  expect(await vault.read("key")).toEqual([2]);
});

it("takes the lifetime from the next value", async () => {
  const vault = new Vault(scratchStore(), sealer);
  const ttlMs = (status: string): number | undefined => (status === "over" ? 0 : undefined);
  await vault.change("job:1", () => "running", ttlMs);
  await vault.change("job:2", () => "over", ttlMs);
  expect([await vault.read("job:1"), await vault.read("job:2")]).toEqual(["running", undefined]);
});

it("never takes a value of another key for an absent one", async () => {
  const store = scratchStore();
  await new Vault(store, sealer).write("key", 1);
  const other = new Vault(store, createSealer(deriveKey("other", "test")));
  await expect(other.read("key")).rejects.toThrow(WrongKey);
  await expect(other.change("key", () => 2)).rejects.toThrow(WrongKey);
});
