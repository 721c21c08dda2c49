import { httpFetch } from "@toolyard/http-client";
import type { Servers } from "../../core/servers/state/servers.ts";

const INTERVAL_MS = 5000;
/** A proxy answers with these when the node behind it has stopped. */
const UNREACHABLE = [502, 503, 504];

/**
 * A direct node holds no connection whose end would show that it has stopped, so the hub asks each one that is
 * online. A failed probe only makes its tracker read it again. Returns the function that stops probing.
 */
export function probeDirectNodes(servers: Servers): () => void {
  const timer = setInterval(() => {
    for (const { entry, tracker } of servers.all())
      if (entry.node?.url !== undefined && tracker?.state === "ready")
        void answers(entry.node.url).then((isReachable) => tracker.reportReachable(isReachable));
  }, INTERVAL_MS).unref();
  return () => clearInterval(timer);
}

async function answers(url: string): Promise<boolean> {
  try {
    const reply = await httpFetch(`${url}/healthz`, {
      redirect: "manual",
      signal: AbortSignal.timeout(INTERVAL_MS),
    });
    await reply.body?.cancel();
    return !UNREACHABLE.includes(reply.status);
  } catch {
    return false;
  }
}
