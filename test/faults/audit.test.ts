import { existsSync, readFileSync } from "node:fs";
import { expect, onTestFinished, test } from "vitest";
import { ADMIN_TOKEN, fixture, home, toolyard, until } from "../e2e/harness.ts";
import { scratch } from "../fixtures/scratch.mjs";
import { HAS_POSTGRES, startPostgres } from "../support/postgres.mjs";

const cluster = { gateways: 1, workers: 1 };

async function exported({ url }, query: string) {
  const headers = { authorization: `Bearer ${ADMIN_TOKEN}` };
  const response = await fetch(`${url}/api/v1/audit/export?${query}`, { headers });
  const lines = response.ok ? (await response.text()).split("\n") : [];
  return lines.filter(Boolean).map((line) => JSON.parse(line));
}

test("after kill -9 under load, every call that the server recorded is in the log, once", async () => {
  const at = scratch();
  const server = fixture("ledger", { isolation: "shared" });
  const servers = { ledger: { ...server, args: [...server.args, at("starts"), at("ledger")] } };
  const first = await toolyard({ servers, settings: { audit: { arguments: true } }, cluster });
  const recorded = () =>
    existsSync(at("ledger")) ? readFileSync(at("ledger"), "utf8").trim().split("\n") : [];
  const [gateway] = first.gateways;
  let count = 0;
  async function keepCalling(ms: number): Promise<void> {
    while (!gateway.hasExited)
      await first.call("ledger__record", { id: `call${count++}`, ms }).catch(() => {});
  }
  const callers = [60_000, ...Array(12).fill(2)].map(keepCalling);
  await until(() => recorded().length > 1000);

  await first.stop("SIGKILL");
  await Promise.all(callers);
  const second = await toolyard({ home: first.home, cluster });

  const idsOf = (entries) => entries.map((entry) => JSON.parse(entry.arguments).id);
  await expect.poll(async () => idsOf(await exported(second, "outcome=outcome_unknown"))).toContain("call0");
  const logged = async () => idsOf(await exported(second, "action=tools/call"));
  await expect.poll(() => logged().then((ids) => recorded().filter((id) => !ids.includes(id)))).toEqual([]);
  const ids = await logged();
  expect(new Set(ids).size).toBe(ids.length);
});

test.runIf(HAS_POSTGRES)(
  "PostgreSQL takes over the history, and its outage loses nothing across a restart",
  async () => {
    const postgres = await startPostgres();
    onTestFinished(postgres.remove);
    const env = { TOOLYARD_METRICS_PORT: "0" };
    const user = home({ servers: { plain: fixture("plain", { isolation: "shared" }) }, env });
    const before = await toolyard({ home: user, cluster });
    await before.call("plain__pid");
    await before.stop();
    Object.assign(env, { TOOLYARD_AUDIT_URL: postgres.url });
    const first = await toolyard({ home: user, cluster });
    const subjects = async (running) =>
      (await exported(running, "action=tools/call")).map(({ subject }) => subject);
    await expect.poll(() => subjects(first)).toEqual(["pid"]);
    const metricsOf = async ({ gateways }) =>
      (await fetch((await gateways[0].printed(/Metrics are on (\S+)/))[1])).text();

    await postgres.kill();
    expect(await first.call("plain__echo")).toHaveProperty("content");
    await expect.poll(() => metricsOf(first)).toMatch(/audit_storage_up 0\n.*audit_outbox_batches 1\n/s);
    expect((await first.api("GET", "/audit/export")).status).toBe(503);
    await first.stop("SIGKILL");
    const second = await toolyard({ home: user, cluster });
    await second.call("plain__fail");
    await postgres.start();

    await expect.poll(() => subjects(second)).toEqual(["fail", "echo", "pid"]);
    await expect.poll(() => metricsOf(second)).toMatch(/audit_storage_up 1\n.*audit_outbox_batches 0\n/s);
    expect((await second.api("GET", "/audit/summary")).body.total).toMatchObject({ calls: 3, errors: 1 });
    expect(first.log() + second.log()).not.toContain("audit-password");
  },
);
