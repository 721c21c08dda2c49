import { askRedis, connectRedis, openRedisStore, openSqliteStore, StoreError } from "@toolyard/store";
import { describe, expect, onTestFinished, test } from "vitest";
import { stopClock } from "../fixtures/clock.mjs";
import { scratch } from "../fixtures/scratch.mjs";
import { HAS_REDIS, startRedis } from "../support/redis.mjs";
import { describeStoreContract } from "./store.contract.ts";

describeStoreContract("SQLite", async (onError) => {
  const file = scratch()("state.db");
  return [openSqliteStore(file, onError), openSqliteStore(file, onError)];
});

describe.runIf(HAS_REDIS)("on Redis", () => {
  describeStoreContract("Redis", async (onError) => {
    const { url, remove } = await startRedis();
    onTestFinished(remove);
    const open = () => openRedisStore({ url, prefix: "toolyard" }, onError);
    return [await open(), await open()];
  });

  test("100,000 commands may wait for their answers, and one more is refused", async () => {
    const { url, remove } = await startRedis();
    onTestFinished(remove);
    // Queueing this many can outlast the usual patience with a silent Redis, on a busy machine.
    const client = await connectRedis(url, () => {}, { enableOfflineQueue: false });
    onTestFinished(() => client.disconnect());
    const ping = () => askRedis(client, () => client.ping());

    client.stream.cork();
    for (let sent = 0; sent < 99_999; sent++) void client.ping();
    const [last, refused] = [ping(), ping()];
    client.stream.uncork();

    await expect(refused).rejects.toThrow(StoreError);
    await expect(refused).rejects.toThrow("limit of 100000 commands");
    expect([await last, await ping()]).toEqual(["PONG", "PONG"]);
  });

  test("Redis may be silent for 5 s while a command waits", async () => {
    const { url, remove } = await startRedis();
    onTestFinished(remove);
    const client = await connectRedis(url, () => {});
    onTestFinished(() => client.disconnect());
    const pass = stopClock(["setTimeout", "clearTimeout"]);
    async function pingHeldFor(ms) {
      const { stream } = client;
      stream.cork();
      const answer = askRedis(client, () => client.ping()).catch((error) => error);
      await pass(ms);
      stream.uncork();
      return answer;
    }

    expect(await pingHeldFor(4999)).toBe("PONG");
    expect(await pingHeldFor(5000)).toBeInstanceOf(StoreError);
  });
});
