import { Failure, memoryBudget, settlesWithin } from "@toolyard/base";
import { openProbe } from "@toolyard/store";
import type { Core } from "./core.ts";

/** How long servers that are still starting can keep a new gateway from being ready. */
const START_UP_MS = 5000;

/** Tells whether the gateway should be sent traffic, and registers the gauges of its health. */
export async function openReadiness({ store, servers, running, stopping, metrics, isInsideNode }: Core) {
  let isStarting = true;
  const firstTries = Promise.all(servers.all().map(({ tracker }) => tracker?.starting));
  // This resolves once each server has been tried, or start-up has had its time.
  const started = settlesWithin(firstTries, START_UP_MS).then(() => {
    isStarting = false;
  });
  const probeStore = await openProbe(store);
  if (!isInsideNode) {
    metrics.observe("calls_running", "Calls in this gateway, waiting ones too.", [], () => running.count);
    metrics.observe("store_up", "Whether the store takes writes.", [], () =>
      probeStore().then(
        () => 1,
        () => 0,
      ),
    );
    metrics.observe(
      "store_used_ratio",
      "How much of the store's room is used, from 0 to 1.",
      [],
      async () => {
        const { usedBytes, limitBytes } = await store.space();
        return usedBytes / limitBytes;
      },
    );
    metrics.observe(
      "memory_in_flight_bytes",
      "Requests and unread replies that this gateway holds.",
      [],
      () => memoryBudget.held.total,
    );
    metrics.observe("memory_budget_bytes", "The limit on those.", [], () => memoryBudget.limit);
    metrics.observe("server_state", "1 for the state that a server is in.", ["server", "state"], () =>
      servers
        .all()
        .filter(({ entry }) => !entry.node)
        .map((server) => [{ server: metrics.labelOf(server), state: server.state }, 1]),
    );
  }

  async function checkReady(): Promise<void> {
    if (stopping.aborted) throw new Failure("unavailable", "The gateway is stopping.");
    await probeStore();
    const isUnlisted = servers.all().some(({ tracker, listing }) => tracker?.starting && !listing);
    if (isStarting && isUnlisted) throw new Failure("unavailable", "The servers are starting.");
  }
  return { started, checkReady };
}
