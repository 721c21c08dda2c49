import { expect, it, onTestFinished, vi } from "vitest";
import { scratchStore } from "../scratch.fixture.ts";
import { checkKey, KEY_CHECK, requireSameKey } from "./key-check.ts";
import { rotateKey } from "./rotation.ts";
import { createSealer, deriveKey } from "./sealer.ts";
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

it("leaves plain values and those sealed to another context, which the returned sealer opens", async () => {
  const store = scratchStore();
  const message = previous.seal("text", "channel");
  await store.set("message", message);
  await store.set("plain", "text");
  const sealer = await rotateKey(store, previous, current);
  expect((await store.list("")).map(({ value }) => value)).toEqual([message, "text"]);
  expect(sealer.open(message, "channel")).toBe("text");
});

it("reseals the key check last, and finishes an interrupted rotation", async () => {
  const store = scratchStore();
  await requireSameKey(store, previous);
  for (const key of ["value:1", "value:2"]) await new Vault(store, previous).write(key, key);
  const compareAndSet: typeof store.compareAndSet = (key, ...rest) =>
    key === "value:2" ? Promise.reject(new Error("outage")) : store.compareAndSet(key, ...rest);

  await expect(rotateKey({ ...store, compareAndSet }, previous, current)).rejects.toThrow("outage");
  expect(await checkKey(store, current, KEY_CHECK)).toBe(false);

  await rotateKey(store, previous, current);
  expect(await checkKey(store, current, KEY_CHECK)).toBe(true);
  expect(await readAll(store, ["value:1", "value:2"])).toEqual(["value:1", "value:2"]);
});
