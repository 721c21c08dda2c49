import { hash } from "node:crypto";
import { join } from "node:path";
import { Redis } from "ioredis";
import Database from "libsql";
import { expect, onTestFinished, test } from "vitest";
import { MODE, until } from "../e2e/harness.ts";
import { apiWithToken } from "../e2e/team-harness.ts";
import { ADAPTERS, environmentOf, restoreRelease, startWithStandIns } from "../releases/release.ts";
import { serveStandIns } from "../releases/stand-ins.ts";

const TOKENS = 4000;

/** What the last release of format 1 stored, with plain access to its keys, as that release had. */
async function format1Store() {
  const { user, notes } = await restoreRelease("format-1", ADAPTERS[MODE]);
  const time = Date.parse(notes.writtenAt);
  const standIns = await serveStandIns();
  const launch = () => user.start(["serve", "--port", "0"], { env: environmentOf(user, standIns, time) });
  const store = user.redis ? redisAccess(user.redis.url) : sqliteAccess(join(user.dataDir, "state.db"), time);
  return { ...store, notes, launch, start: () => startWithStandIns(user, standIns, time) };
}

function redisAccess(url: string) {
  const [redis, subscriber] = [new Redis(url), new Redis(url)];
  onTestFinished(() => [redis, subscriber].forEach((client) => void client.disconnect()));
  return {
    set: (entries) => redis.mset(entries.flatMap(([key, value]) => [`toolyard:${key}`, value])),
    movedTokens: () => redis.hlen("toolyard:records:tokens"),
    format: async () => Number(await redis.get("toolyard.format")),
    readUsers: async () => JSON.parse((await redis.get("toolyard:users")) ?? "[]"),
    join: () => subscriber.subscribe("toolyard:approvals@0"),
    leave: () => subscriber.unsubscribe(),
  };
}

function sqliteAccess(file: string, time: number) {
  const database = new Database(file, { timeout: 5000 });
  onTestFinished(() => void database.close());
  const readValue = (sql: string) => database.prepare(sql).raw().all()[0]?.[0];
  const format = () => readValue("PRAGMA user_version");
  return {
    set: database.transaction((entries) => {
      const insert = database.prepare("INSERT INTO entries (key, value) VALUES (?, ?)");
      for (const entry of entries) insert.run(entry.map((text) => Buffer.from(text)));
    }),
    movedTokens: () =>
      format() === 2 ? readValue("SELECT count(*) FROM collection_records WHERE collection = 'tokens'") : 0,
    format,
    readUsers: async () =>
      JSON.parse(readValue("SELECT CAST(value AS TEXT) FROM entries WHERE key = CAST('users' AS BLOB)")),
    join: () => database.exec(`INSERT INTO subscribers VALUES ('old', ${time + 600_000})`),
    leave: () => database.exec("DELETE FROM subscribers WHERE id = 'old'"),
  };
}

test("an upgrade that is killed halfway is finished by two replicas that start at once, with nothing lost", async () => {
  const { set, movedTokens, launch, start, notes } = await format1Store();
  const ids = Array.from({ length: TOKENS }, (_, at) => at.toString(16).padStart(16, "0"));
  const secretOf = (id) => `ty_${id}_${"s".repeat(43)}`;
  const tokenOf = (id, createdAt) => ({
    id,
    createdAt,
    owner: "admin",
    scopes: ["call"],
    digest: hash("sha256", secretOf(id), "hex"),
  });
  await set(ids.map((id, at) => [`token:${id}`, JSON.stringify(tokenOf(id, at))]));

  const killed = launch();
  await until(async () => (await movedTokens()) > 0, "the move to begin");
  await killed.stop("SIGKILL");
  expect(await movedTokens()).toBeLessThan(TOKENS);

  for (const replica of await Promise.all([start(), start()])) {
    const [admin, ada] = [notes.tokens.admin, notes.tokens.ada].map((token) => apiWithToken(replica, token));
    const listed = [];
    for (let after = ""; after !== undefined; ) {
      const { tokens, next } = (await admin.api("GET", `/tokens?limit=1000${after}`)).body;
      listed.push(...tokens.map(({ id }) => id));
      after = next && `&after=${next}`;
    }
    // The release's own three tokens are the newest.
    expect([listed.slice(0, TOKENS), listed.length]).toEqual([ids, TOKENS + 3]);
    expect((await apiWithToken(replica, secretOf(ids[0])).api("GET", "/me")).status).toBe(200);
    expect((await ada.api("GET", `/jobs/${notes.jobs.finished}`)).body.status).toBe("succeeded");
    expect((await ada.api("GET", "/approvals?status=denied")).body.approvals).toHaveLength(1);
    expect((await ada.api("GET", "/nodes")).body.nodes).toMatchObject([{ id: "box" }]);
  }
});

test("a store is not upgraded while an older gateway runs on it, and one that comes back cannot use it", async () => {
  const { join, leave, format, readUsers, launch, start } = await format1Store();
  await join();

  const refused = launch();

  await refused.printed(/An older (gateway|Toolyard) is running/);
  expect([await format(), await readUsers()]).toMatchObject([1, [{ name: "ada" }]]);

  await leave();
  await start();

  expect(await format()).toBe(2);
  await expect(readUsers()).rejects.toThrow(/no such table|not valid JSON/);
});
