import { copyFileSync, mkdirSync, readFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import { migrateToRedis } from "@toolyard/gateway";
import {
  auditId,
  importIntoRedis,
  isSealed,
  openRedisStore,
  openSqliteStore,
  requireStoredKeys,
  StorageQuota,
  type Store,
  sealerOf,
} from "@toolyard/store";
import { afterAll, beforeAll, beforeEach, describe, expect, onTestFinished, test, vi } from "vitest";
import { parse } from "yaml";
import type { Job } from "../../services/gateway/src/features/jobs/lifecycle/job.ts";
import { JobLeases } from "../../services/gateway/src/features/jobs/lifecycle/leases.ts";
import { JobRecords } from "../../services/gateway/src/features/jobs/lifecycle/records.ts";
import { scratch } from "../fixtures/scratch.mjs";
import { DATA_FILES, RELEASES } from "../releases/release.ts";
import { HAS_REDIS, startRedis } from "../support/redis.mjs";
import { entriesOf } from "../support/store-entries.mjs";

const KEPT = join(RELEASES, "format-1/sqlite");
const OWN_KEY = readFileSync(join(KEPT, "secret.key"), "utf8").trim();
const NEW_KEY = "a-key-that-was-made-for-the-redis";
const DAY = 86_400_000;

describe.runIf(HAS_REDIS)("migrating to Redis", () => {
  let server: Awaited<ReturnType<typeof startRedis>>;
  beforeAll(async () => {
    server = await startRedis();
  });
  afterAll(() => server.remove());
  beforeEach(() => server.use((redis) => redis.flushall()));

  const address = (prefix = "toolyard") => ({ url: server.url, prefix });
  const keys = (): Promise<string[]> => server.use((redis) => redis.keys("*"));
  const closing = (store: Store): Store => {
    onTestFinished(() => store.close());
    return store;
  };
  const openTarget = async (prefix?: string) => closing(await openRedisStore(address(prefix), () => {}));

  /** A copy of a release's store, which has something of every kind, at the moment when that was left. */
  function embedded() {
    vi.setSystemTime(parse(readFileSync(join(KEPT, "notes.yaml"), "utf8")).writtenAt);
    onTestFinished(() => void vi.useRealTimers());
    const dataDir = scratch()("data");
    mkdirSync(dataDir);
    for (const file of DATA_FILES) copyFileSync(join(KEPT, file), join(dataDir, file));
    return {
      dataDir,
      source: closing(openSqliteStore(join(dataDir, "state.db"), () => {})),
      migrate: (options = {}) => migrateToRedis({ dataDir, redis: address(), ...options }),
    };
  }

  async function readWith(store: Store, secretKey: string) {
    const sealer = sealerOf(secretKey);
    const entries = (await entriesOf(store)).map(({ key, value }) => [
      key,
      isSealed(value) ? { opened: sealer.open(value, key) } : value,
    ]);
    return { entries: Object.fromEntries(entries) };
  }

  test.each([
    ["the data directory's key", undefined],
    ["a new key", NEW_KEY],
  ])("every entry and record arrives, under %s", async (_name, secretKey) => {
    const { source, migrate } = embedded();
    await source.set("large", "é\0".repeat(2_100_000));
    const before = await readWith(source, OWN_KEY);

    const { entries, unopened } = await migrate({ secretKey });

    const target = await openTarget();
    await expect(requireStoredKeys(target, sealerOf("another"))).rejects.toThrow("is not the key");
    expect(await readWith(target, secretKey ?? OWN_KEY)).toEqual({
      entries: { ...before.entries, "key-check": { opened: "" } },
    });
    expect(before.entries["start-up-token:admin"].opened).toMatch(/^ty_/);
    expect([entries, unopened]).toEqual([Object.keys(before.entries).length, 0]);
    expect(await readWith(source, OWN_KEY)).toEqual(before);
  });

  test("the audit log arrives whole, wherever its entries were waiting", async () => {
    const { source, migrate } = embedded();
    const time = Date.now();
    const entry = (number: number, action: string) => ({ id: auditId(time, 0, number), time, action });
    await source.audit.storage.add(Array.from({ length: 600 }, (_, number) => entry(number, "stored")));
    const [running, waiting] = [entry(600, "running"), entry(601, "waiting")].map((each) =>
      JSON.stringify([each]),
    );
    await source.audit.journal.commit("writer", running, [waiting]);

    await migrate();

    const actions = [];
    for await (const { entries } of (await openTarget()).audit.storage.read({}))
      actions.push(...entries.map(({ action }) => action));
    expect(actions.filter((action) => action === "stored")).toHaveLength(600);
    expect(actions).toEqual(expect.arrayContaining(["running", "waiting", "user.add"]));
  });

  test("entries keep the time that they have left", async () => {
    const { source, migrate } = embedded();
    vi.useRealTimers();
    await source.set("brief", "", DAY);
    await source.set("gone", "", -1);

    await migrate();

    const days = async (key: string) => (await server.use((redis) => redis.pttl(`toolyard:${key}`))) / DAY;
    expect(await days("brief")).toBeCloseTo(1);
    expect(await server.use((redis) => redis.pttl("toolyard:users"))).toBe(-1);
    const target = await openTarget();
    expect(await target.get("gone")).toBeUndefined();
  });

  test("an unfinished job stops the copy until it is cancelled, and its lease stays behind", async () => {
    const { source, migrate } = embedded();
    const records = new JobRecords(source, sealerOf(OWN_KEY), new StorageQuota(source), DAY);
    await new JobLeases(source, "/mcp.json").acquire("1", "ada");
    await records.create(
      { id: "1", digest: "", status: "queued", owner: { id: "ada" }, createdAt: 0 } as Job,
      {},
    );

    await expect(migrate()).rejects.toThrow(/1 unfinished job, .*toolyard job cancel/);
    expect(await keys()).toEqual([]);

    await records.change("1", () => ({ status: "cancelled" }));
    await migrate();

    const target = await openTarget();
    expect(
      await new JobRecords(target, sealerOf(OWN_KEY), new StorageQuota(target), DAY).find("1"),
    ).toMatchObject({
      status: "cancelled",
    });
    expect(await new JobLeases(target, "").backlog()).toMatchObject({ total: 0 });
  });

  test.each([
    ["a gateway's", "toolyard.format"],
    ["a worker's", "toolyard:work:queue"],
  ])("a Redis with %s key is refused, and another prefix there is not", async (_whose, key) => {
    const { migrate } = embedded();
    await server.use((redis) => redis.set(key, "1"));

    await expect(migrate()).rejects.toThrow("This Redis is in use");
    expect(await keys()).toEqual([key]);

    await migrate({ redis: address("second") });
    expect(await (await openTarget("second")).get("users")).toContain("ada");
  });

  test("a gateway that runs, or a change during the copy, leaves Redis empty", async () => {
    const { source, migrate } = embedded();
    const stop = await source.subscribe("jobs-handed-over", () => {});
    await expect(migrate()).rejects.toThrow("A gateway is running");
    stop();

    const copying = migrate();
    await source.audit.journal.commit("writer", undefined, ["[]"]);

    await expect(copying).rejects.toThrow("changed while it was read");
    expect(await keys()).toEqual([]);
  });

  test.each([
    ["added", (store: Store) => store.set("pins:new", "[]")],
    ["changed", (store: Store) => store.set("pins", "changed")],
    ["deleted", (store: Store) => store.delete("pins")],
  ])(
    "a lasting entry that is %s during the copy, with no audit, leaves Redis empty",
    async (_how, change) => {
      const { source, migrate } = embedded();

      const copying = migrate();
      await change(source);

      await expect(copying).rejects.toThrow("changed while it was read");
      expect(await keys()).toEqual([]);
    },
  );

  test("without the store's key nothing is copied, and with it as the previous one all is", async () => {
    const { dataDir, migrate } = embedded();
    rmSync(join(dataDir, "secret.key"));

    await expect(migrate()).rejects.toThrow("Set TOOLYARD_SECRET_KEY");
    await expect(migrate({ secretKey: NEW_KEY })).rejects.toThrow("encrypted with another key");
    expect(await keys()).toEqual([]);
    expect(await migrate({ secretKey: NEW_KEY, previousSecretKey: OWN_KEY })).toMatchObject({ unopened: 0 });
    await expect(migrate({ dataDir: join(dataDir, "typo") })).rejects.toThrow("nothing to copy");
  });

  test("a Redis that runs out of memory says so, and is left empty", async () => {
    const { source, migrate } = embedded();
    for (const key of ["a", "b", "c"]) await source.set(key, "x".repeat(4_000_000));
    await server.use((redis) => redis.config("SET", "maxmemory", "8mb"));
    onTestFinished(() => server.use((redis) => redis.config("SET", "maxmemory", "0")));

    await expect(migrate()).rejects.toThrow("OOM");
    expect(await keys()).toEqual([]);
  });

  test("half a copy keeps gateways out, and the next copy replaces it", async () => {
    const { migrate } = embedded();
    await server.use((redis) => redis.mset("toolyard.format", "importing:killed", "toolyard:half", ""));
    await expect(openTarget()).rejects.toThrow("has not finished");

    await migrate();

    expect(await (await openTarget()).get("half")).toBeUndefined();
  });

  test("of two copies at once, one is kept whole and nothing of the other", async () => {
    const copy = (name: string) => {
      const entries = Array.from({ length: 1500 }, (_, n) => ({ key: `${name}:${n}`, value: "" }));
      return importIntoRedis(address(), { collectionRecords: [], entries, audit: [] }, { confirm() {} });
    };

    const [first, second] = await Promise.allSettled([copy("first"), copy("second")]);

    expect([first.status, second.status].sort()).toEqual(["fulfilled", "rejected"]);
    const target = await openTarget();
    expect(await entriesOf(target)).toHaveLength(1500);
    expect(await entriesOf(target, first.status === "fulfilled" ? "first" : "second")).toHaveLength(1500);
  });
});
