import { mkdtempSync, readFileSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { startCluster } from "../../support/cluster.mjs";
import { startCuttingProxy } from "../../support/cutting-proxy.mjs";
import { createHome } from "../../support/home.mjs";
import { requireRedis } from "../../support/set-up.mjs";
import { makeSlowCalls, STEPS, slowServers } from "../../support/slow-calls.mjs";
import { figure, table, verdict } from "../figures.mjs";

const CALLS = 1000;
const AT_ONCE = 100;
const CUT_SHARE = 0.3;

/** Counts what slow calls get through two replicas, behind a proxy that cuts their streams at random. */
export async function measure() {
  requireRedis();
  // A worker makes the home folder read-only.
  const folder = mkdtempSync(join(tmpdir(), "toolyard-"));
  const ledger = join(folder, "ledger");
  const home = createHome({ servers: slowServers(ledger) });
  let cluster;
  let proxy;
  try {
    cluster = await startCluster(home, [], { workerArgs: ["--concurrency", String(AT_ONCE)] });
    await cluster.settled();
    proxy = await startCuttingProxy(cluster.url, { share: CUT_SHARE });
    const calls = await makeSlowCalls(proxy.url, { count: CALLS, atOnce: AT_ONCE });
    const runs = readFileSync(ledger, "utf8").split("\n");
    const answeredOnce = calls.filter(({ id, text, responses }) => text === id && responses === 1).length;
    const ranOnce = calls.filter(({ id }) => runs.filter((run) => run === id).length === 1).length;
    const reporting = calls.filter(({ progress }) => progress);
    const whole = reporting.filter(
      ({ progress }) => progress.length === STEPS && progress.every((step, at) => step === at + 1),
    );
    return [
      `${figure(CALLS)} calls of 1.5 s, ${AT_ONCE} at once, from SDK 1 and SDK 2 through two gateways. One run.`,
      table(
        ["", "measured"],
        [
          ["Streams that were cut", figure(proxy.counts.cuts)],
          ["Resumptions", figure(proxy.counts.resumptions)],
          ["Calls that gave their result once", figure(answeredOnce)],
          ["Calls that ran once", figure(ranOnce)],
          ["Calls with each step of progress once", `${figure(whole.length)} of ${figure(reporting.length)}`],
        ],
      ),
      verdict(
        answeredOnce === CALLS && ranOnce === CALLS,
        "each call runs once and gives its result once",
        `${figure(Math.min(answeredOnce, ranOnce))} of ${figure(CALLS)}`,
      ),
    ];
  } finally {
    await proxy?.close();
    await cluster?.stop();
    await home.remove();
    rmSync(folder, { recursive: true });
  }
}
