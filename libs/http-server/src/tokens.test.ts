import { rmSync } from "node:fs";
import { openLocalStore } from "@toolyard/store";
import { expect, test } from "vitest";
import { scratch } from "../../../test/fixtures/scratch.mjs";
import { loadToken } from "./tokens.ts";

test("a store that has lost its key file names the file", async () => {
  const at = scratch();
  function load() {
    const { store, sealer } = openLocalStore(at(""), undefined, () => {});
    return loadToken(store, sealer, "admin", undefined).finally(() => store.close());
  }
  await load();

  rmSync(at("secret.key"));

  await expect(load()).rejects.toThrow("restored without its secret.key");
});
