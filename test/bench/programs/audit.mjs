import { randomUUID } from "node:crypto";
import { mkdtempSync, rmSync, statSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { readSettings } from "@toolyard/config";
import { openGateway } from "@toolyard/gateway";
import { auditId, openPostgresAudit, openRedisStore, openSqliteStore } from "@toolyard/store";
import { createLogger, Metrics } from "@toolyard/telemetry";
import pg from "pg";
import { median } from "../figures.mjs";

// This program fills audit logs of two sizes, puts a gateway on each, and prints its measurements as JSON.
const { redisUrl, auditUrls = [], sizes, rounds } = JSON.parse(process.argv[2]);
const DAY = 86_400_000;
const SPAN = 29 * DAY;
const BULK = 10_000;
const NOW = Date.now();
const ago = (days) => new Date(NOW - days * DAY).toISOString();

const QUERIES = [
  ...["", "user=user20", "server=server5", "subject=tool_30", "action=resources/read", "outcome=timeout"],
  ...[`since=${ago(7)}`, `until=${ago(14)}`, "user=user3&server=server1", "user=nobody"],
].map((query) => [query.replace(/=20.*/, "") || "no filter", `/audit?${query}`, "admin"]);
QUERIES.push(["a member's own", "/audit", "member"], ["a token's own", "/audit", "client"]);
QUERIES.push(["summary of 7 days", "/audit/summary?hours=168", "admin"]);

/** A number below `count`. Small ones are more common, as some people and tools are busier than others. */
const skewed = (count) => Math.floor(count * Math.random() ** 2);

function entryAt(number, size, people) {
  const time = Math.floor(NOW - SPAN + (SPAN * number) / size);
  const tool = skewed(100);
  return {
    id: auditId(time, 1, number),
    time,
    ...people[skewed(people.length)],
    action: Math.random() < 0.05 ? "resources/read" : "tools/call",
    requestId: randomUUID(),
    server: `server${tool % 10}`,
    subject: `tool_${tool}`,
    outcome: Math.random() < 0.02 ? "timeout" : "ok",
    ms: Math.floor(2 ** (2 + Math.random() * 8)),
  };
}

async function openLog(size, index) {
  const dataDir = mkdtempSync(join(tmpdir(), "toolyard-audit-"));
  process.once("exit", () => rmSync(dataDir, { recursive: true, force: true }));
  const redis = redisUrl && { url: redisUrl, prefix: `size${index}` };
  const auditUrl = auditUrls[index];
  const tokens = { admin: "admin-token", client: "client-token" };
  const gateway = await openGateway({
    identity: { name: "toolyard", version: "0" },
    settings: (await readSettings(join(dataDir, "config.yaml"), {})).settings,
    ...{ serversFile: join(dataDir, "mcp.json"), dataDir, cwd: dataDir, env: {}, tokens: { ...tokens } },
    ...{ redis, auditUrl, secretKey: "a-secret-key-that-is-only-for-the-benchmark", longLived: false },
    ownPaths: { ownFolders: [], ownFiles: [] },
    log: createLogger("silent", false),
    metrics: new Metrics(),
  });
  async function request(path, who, body) {
    const headers = {
      host: "127.0.0.1",
      authorization: `Bearer ${tokens[who]}`,
      "content-type": "application/json",
    };
    const init = { method: body ? "POST" : "GET", headers, body: body && JSON.stringify(body) };
    const response = await gateway.fetch(new Request(`http://127.0.0.1/api/v1${path}`, init));
    if (!response.ok) throw new Error(`${path}: ${await response.text()}`);
    return response;
  }
  await request("/users", "admin", { name: "ada" });
  const made = await request("/tokens", "admin", { user: "ada", scopes: ["call", "approve"] });
  tokens.member = (await made.json()).token;
  // The API does not show a user's id, so it is read from the entry of a refused call.
  await request("/tools/none/call", "member", {}).catch(() => {});
  await request("/audit", "member");

  const file = join(dataDir, "state.db");
  const store = redis ? await openRedisStore(redis, () => {}) : openSqliteStore(file, () => {});
  const storage = auditUrl ? await openPostgresAudit(auditUrl) : store.audit.storage;
  const people = Array.from({ length: 100 }, (_, at) => ({
    user: `user${at}`,
    userId: `u${randomUUID().slice(-12)}`,
    credential: at === 10 ? "client" : `token:${randomUUID().slice(-12)}`,
    tokenLabel: "laptop",
  }));
  for await (const { entries } of storage.read({ user: "ada" })) people[11].userId = entries[0].userId;
  for (let at = 0; at < size; at += BULK) {
    await storage.add(
      Array.from({ length: Math.min(BULK, size - at) }, (_, n) => entryAt(at + n, size, people)),
    );
  }
  // PostgreSQL gathers statistics by itself, but only a minute after so sudden a fill.
  if (auditUrl) await new pg.Pool({ connectionString: auditUrl, allowExitOnIdle: true }).query("ANALYZE");
  return { request, storage, bytes: statSync(file, { throwIfNoEntry: false })?.size };
}

/** The longest gap between turns of the event loop during the work, by the clock and in CPU time. */
async function stallOf(work) {
  const read = () => [performance.now(), (({ user, system }) => (user + system) / 1000)(process.cpuUsage())];
  let [last, longest] = [read(), [0, 0]];
  function turn() {
    const now = read();
    longest = longest.map((most, at) => Math.max(most, now[at] - last[at]));
    last = now;
  }
  const timer = setInterval(turn, 1);
  await work();
  clearInterval(timer);
  turn();
  return longest;
}

const logs = [];
for (const [index, size] of sizes.entries()) logs.push(await openLog(size, index));
const turn = () => new Promise(setImmediate);
const pages = [];
const stalls = {};
stalls["pages and summaries"] = await stallOf(async () => {
  for (const [name, path, who] of QUERIES) {
    const times = logs.map(() => []);
    for (let round = 0; round < rounds; round++) {
      for (const [index, { request }] of logs.entries()) {
        await turn();
        const started = performance.now();
        await (await request(path, who)).text();
        times[index].push(performance.now() - started);
      }
    }
    pages.push([name, ...times.map(median)]);
  }
});
stalls["the export of a day"] = await stallOf(async () => {
  for await (const _chunk of (await logs[1].request(`/audit/export?since=${ago(1)}`, "admin")).body);
});
stalls["the deletion of a day"] = await stallOf(async () => {
  while (await logs[1].storage.deleteEntries(NOW - SPAN + DAY)) await turn();
});
console.log(JSON.stringify({ pages, stalls, fileBytes: logs[1].bytes }));
process.exit(0);
