import { randomUUID } from "node:crypto";
import {
  type AuditEntry,
  type AuditQuery,
  type AuditStorage,
  auditId,
  callStatsOf,
  openPostgresAudit,
  openRedisStore,
  openSqliteStore,
  scopeOf,
  usageScopeOf,
} from "@toolyard/store";
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from "vitest";
import { scratch } from "../fixtures/scratch.mjs";
import { HAS_POSTGRES, startPostgres } from "../support/postgres.mjs";
import { HAS_REDIS, startRedis } from "../support/redis.mjs";

const HOUR = 3_600_000;
const DAY = 24 * HOUR;
const START = Math.floor(Date.now() / HOUR - 3) * HOUR;

function entry(number: number, fields: Partial<AuditEntry> = {}): AuditEntry {
  const time = START + number * 10;
  const user = number % 997 === 0 ? "rare" : `user${number % 7}`;
  const who = {
    user,
    userId: `id-${user}`,
    credential: `token:${number % 11}`,
    client: `My Editor/${number % 9}`,
  };
  const what = { server: `server${number % 3}`, subject: `tool${number % 5}`, ms: number % 100 };
  const outcome = number % 10 === 0 ? "timeout" : "ok";
  return { id: auditId(time, 1, number), time, ...who, action: "tools/call", ...what, outcome, ...fields };
}

const many = (length: number): AuditEntry[] => Array.from({ length }, (_, number) => entry(number));
const idsOf = (entries: AuditEntry[]): string[] => entries.map(({ id }) => id);

async function readAll(storage: AuditStorage, query: AuditQuery = {}): Promise<AuditEntry[]> {
  const found = [];
  for await (const { entries } of storage.read(query)) found.push(...entries);
  return found;
}

const statsOf = async (storage: AuditStorage, scope = scopeOf()) =>
  callStatsOf(await storage.readCounters({ scope, width: HOUR, from: START, to: START + HOUR }));

function closing<Closable extends { close(): Promise<void> }>(opened: Closable): Closable {
  onTestFinished(() => opened.close());
  return opened;
}

/** `open` gives two connections to one empty storage. */
function storageContract(open: () => Promise<AuditStorage[]>): void {
  test("entries that come late, twice or from two writers at once are kept in order, and counted once", async () => {
    const [storage, other] = await open();
    const entries = many(1500);
    const every = (step: number, offset: number) => entries.filter((_, at) => at % step === offset);

    await Promise.all([storage.add(every(2, 0).slice(300)), other.add(every(3, 0))]);
    await Promise.all([storage.add([...entries, entries[1]]), other.add(entries.toReversed())]);

    expect(await readAll(other)).toEqual(entries.toReversed());
    expect(await readAll(other, { user: "rare" })).toEqual([entries[997], entries[0]]);
    expect(await statsOf(storage)).toEqual({ calls: 1500, errors: 150, p95Ms: 106 });
    expect(await statsOf(storage, scopeOf(["userId", "id-rare"]))).toMatchObject({ calls: 2, errors: 1 });
  });

  test("a query selects by any of the fields, by time and by cursor, also after old entries have gone", async () => {
    const [storage] = await open();
    const entries = many(15_000);
    for (let at = 0; at < entries.length; at += 1500) await storage.add(entries.slice(at, at + 1500));
    const { time: oldest } = entries[1234];
    while (await storage.deleteEntries(oldest));
    const cases: Array<[AuditQuery, (entry: AuditEntry) => boolean]> = [
      [{}, () => true],
      [{ user: "nobody" }, () => false],
      [
        { user: ["RARE", "rare", "user1"], server: ["server1", "server2"] },
        ({ user, server }) => ["rare", "user1"].includes(user) && server !== "server0",
      ],
      [{ client: "EDITOR/7" }, ({ client }) => client === "My Editor/7"],
      [{ onlyFailures: true, user: "user2" }, ({ user, outcome }) => user === "user2" && outcome !== "ok"],
      [{ user: "rare", server: "server1" }, ({ user, server }) => user === "rare" && server === "server1"],
      [
        { subject: "tool0", outcome: "ok" },
        ({ subject, outcome }) => subject === "tool0" && outcome === "ok",
      ],
      [
        { owner: ["credential", "token:3"], action: "tools/call" },
        ({ credential }) => credential === "token:3",
      ],
      [
        { since: START + 50_000, until: START + 60_000 },
        ({ time }) => time >= START + 50_000 && time < START + 60_000,
      ],
      [
        { owner: ["userId", "id-rare"], before: entries[9970].id },
        ({ user, id }) => user === "rare" && id < entries[9970].id,
      ],
    ];

    for (const [query, isWanted] of cases) {
      const wanted = entries.filter((each) => each.time >= oldest && isWanted(each));
      expect(idsOf(await readAll(storage, query))).toEqual(idsOf(wanted).reverse());
    }
    while (await storage.deleteCounters(HOUR, START + 1));
    expect(await statsOf(storage)).toEqual({ calls: 0, errors: 0, p95Ms: 0 });
  });

  test("usage is counted once, by the day, for each server, tool and user, but not for made-up names", async () => {
    const [storage, other] = await open();
    const odd = `a\0"\ud800${"é".repeat(400)}`;
    const entries = [
      ...many(30),
      entry(30, { subject: odd }),
      entry(31, { subject: "made up", outcome: "not_found" }),
      entry(32, { server: "server0", subject: "hidden", asked: "server0__hidden", outcome: "not_found" }),
      entry(33, { action: "server.set" }),
    ];
    await Promise.all([storage.add(entries), other.add(entries)]);
    const start = START - (START % DAY);
    const totals = async (prefix: string) => (await storage.readTotals({ prefix, width: DAY, start })).sort();

    expect(await totals("server=")).toEqual([
      ['server=["server0"]', 12, 3],
      ['server=["server1"]', 10, 1],
      ['server=["server2"]', 10, 1],
    ]);
    const tools = await totals("tool=");
    expect(tools).toHaveLength(16);
    expect(tools).toContainEqual([usageScopeOf("tool", "server0", odd), 1, 1]);
    expect(await totals("user=")).toContainEqual(['user=["rare"]', 1, 1]);
    while (await storage.deleteCounters(DAY, start + 1));
    expect(await totals("tool=")).toEqual([]);
  });

  test("an owner neither sees nor finds what a refused name stood for", async () => {
    const [storage] = await open();
    const refused = entry(1, { server: "vault", subject: "wipe", asked: "vault__wipe" });
    await storage.add([refused]);
    const asOwner = (query: AuditQuery) => readAll(storage, { ...query, owner: ["userId", refused.userId] });

    expect(await readAll(storage, { server: "vault", subject: "wipe" })).toEqual([refused]);
    expect(await asOwner({ subject: "vault__wipe" })).toEqual([
      { ...refused, server: undefined, subject: "vault__wipe" },
    ]);
    expect([await asOwner({ server: "vault" }), await asOwner({ subject: "wipe" })]).toEqual([[], []]);
  });

  test("any text is kept as it is", async () => {
    const [storage] = await open();
    const subject = `a\0\n"\\\ud800😀${Array.from({ length: 200 }, () => randomUUID()).join()}`;
    const entries = [entry(1, { subject, details: { subject } }), entry(2, { subject: `${subject}!` })];

    await storage.add(entries);

    expect(await readAll(storage, { subject })).toEqual([entries[0]]);
  });
}

function storeContract(open: () => Promise<Array<ReturnType<typeof openSqliteStore>>>): void {
  storageContract(async () => (await open()).map(({ audit }) => audit.storage));

  test("the journal hands a silent writer's running calls to the outbox, once", async () => {
    const [journal, other] = (await open()).map(({ audit }) => audit.journal);
    const text = (...numbers: number[]) => JSON.stringify(numbers.map((number) => entry(number)));
    await journal.addRunning("a", text(1, 2));
    await journal.commit("a", text(2), [text(3)]);
    await journal.addRunning("a", text(4));
    await other.recover(HOUR);
    expect(await other.countBatches()).toBe(1);

    await Promise.all([other.recover(0), journal.recover(0)]);

    const found = [];
    for (let batch = await other.oldestBatch(); batch; batch = await other.oldestBatch()) {
      found.push(...batch.entries);
      await Promise.all([batch.remove(), batch.remove()]);
    }
    expect([found, await other.countBatches()]).toEqual([[entry(3), entry(2), entry(4)], 0]);
  });

  test("a batch that is taken to be moved stays if its block has changed meanwhile", async () => {
    const [{ audit }] = await open();
    await audit.storage.add([entry(1)]);
    const batch = await audit.storage.oldestBatch();
    await audit.storage.add([entry(2)]);

    await batch.remove();
    expect(await readAll(audit.storage)).toHaveLength(2);
    await (await audit.storage.oldestBatch()).remove();
    expect(await readAll(audit.storage)).toEqual([]);
  });
}

describe("the audit log in SQLite", () => {
  storeContract(async () => {
    const file = scratch()("state.db");
    return [1, 2].map(() => closing(openSqliteStore(file, () => {})));
  });
});

describe.runIf(HAS_REDIS)("the audit log in Redis", () => {
  let server: Awaited<ReturnType<typeof startRedis>>;
  beforeAll(async () => {
    server = await startRedis();
  });
  afterAll(() => server.remove());
  const open = async (prefix: string) => closing(await openRedisStore({ url: server.url, prefix }, () => {}));

  storeContract(async () => {
    const prefix = randomUUID();
    return [await open(prefix), await open(prefix)];
  });

  test("format 1's entries keep their ids until they are removed, and its log takes no more writes", async () => {
    const { id: _id, ...old } = entry(1);
    const append = () =>
      server.use((redis) =>
        redis.xadd("old:log:audit", "*", "text", JSON.stringify({ entries: [old, old] })),
      );
    await server.use((redis) => redis.set("old.format", "1"));
    await append();
    const { journal } = (await open("old")).audit;

    const [first, again] = [await journal.oldestOfFormat1(), await journal.oldestOfFormat1()];

    expect([new Set(idsOf(first.entries)).size, again.entries]).toEqual([2, first.entries]);
    await expect(append()).rejects.toThrow("WRONGTYPE");
    await first.remove();
    expect(await journal.oldestOfFormat1()).toBeUndefined();
  });
});

describe.runIf(HAS_POSTGRES)("the audit log in PostgreSQL", () => {
  let server: Awaited<ReturnType<typeof startPostgres>>;
  beforeAll(async () => {
    server = await startPostgres();
  });
  afterAll(() => server.remove());

  storageContract(async () => {
    const storages = [
      closing(await openPostgresAudit(server.url)),
      closing(await openPostgresAudit(server.url)),
    ];
    // In the first test, both connections create the tables at once here.
    await Promise.all(storages.map((storage) => storage.add([])));
    while (await storages[0].deleteEntries(Date.now()));
    for (const width of [HOUR, DAY]) while (await storages[0].deleteCounters(width, Date.now()));
    return storages;
  });
});
