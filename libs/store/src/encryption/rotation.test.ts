import { expect, it, onTestFinished, vi } from "vitest";
import { entriesOf } from "../../../../test/support/store-entries.mjs";
import { scratchStore } from "../scratch.fixture.ts";
import { findProof, forgetKey, recordKey, requireStoredKeys } from "./key-check.ts";
import { rotateKey } from "./rotation.ts";
import { createSealer, deriveKey, withFallbacks } from "./sealer.ts";
import { Vault } from "./vault.ts";

const previous = createSealer(deriveKey("previous", "test"));
const current = createSealer(deriveKey("current", "test"));
const readAll = (store, keys) => Promise.all(keys.map((key) => new Vault(store, current).read(key)));

it("reseals values under any key, and keeps their expiry", async () => {
  const store = scratchStore();
  await new Vault(store, previous).write("lasting", "a");
  await new Vault(store, previous).write("brief", "b", 600_000);
  await rotateKey(store, previous, current);
  expect(await readAll(store, ["brief", "lasting"])).toEqual(["b", "a"]);

  const now = vi.spyOn(Date, "now").mockReturnValue(Date.now() + 600_001);
  onTestFinished(() => now.mockRestore());
  expect(await readAll(store, ["brief", "lasting"])).toEqual([undefined, "a"]);
});

it("leaves plain values and those sealed to another context", async () => {
  const store = scratchStore();
  const message = previous.seal("text", "channel");
  await store.set("message", message);
  await store.set("plain", "text");
  await rotateKey(store, previous, current);
  expect((await entriesOf(store)).map(({ value }) => value)).toEqual([message, "text"]);
});

it("finishes an interrupted rotation", async () => {
  const store = scratchStore();
  for (const key of ["value:1", "value:2"]) await new Vault(store, previous).write(key, key);
  const compareAndSet: typeof store.compareAndSet = (key, ...rest) =>
    key === "value:2" ? Promise.reject(new Error("outage")) : store.compareAndSet(key, ...rest);

  await expect(rotateKey({ ...store, compareAndSet }, previous, current)).rejects.toThrow("outage");
  await rotateKey(store, previous, current);

  expect(await readAll(store, ["value:1", "value:2"])).toEqual(["value:1", "value:2"]);
});

it("requires both keys until the old one is forgotten, which a writer that came meanwhile prevents", async () => {
  const store = scratchStore();
  const both = withFallbacks(current, [previous]);
  await recordKey(store, previous, previous);
  await recordKey(store, current, both);
  await expect(requireStoredKeys(store, previous)).rejects.toThrow("has not finished");

  const outdated = await findProof(store, previous);
  await recordKey(store, previous, both);
  await forgetKey(store, outdated);
  await expect(requireStoredKeys(store, current)).rejects.toThrow("has not finished");

  await forgetKey(store, await findProof(store, previous));
  await requireStoredKeys(store, current);
  await expect(requireStoredKeys(store, previous)).rejects.toThrow("not the key");
});

it("does not hide a value from a caller who takes it while it is resealed", async () => {
  const store = scratchStore();
  await new Vault(store, previous).write("once", "a");
  const compareAndSet: typeof store.compareAndSet = (...args) =>
    rotateKey(store, previous, current).then(() => store.compareAndSet(...args));

  expect(await new Vault({ ...store, compareAndSet }, withFallbacks(current, [previous])).take("once")).toBe(
    "a",
  );
});
