import { startForMember } from "../support/member.mjs";
import { connectCaller } from "./caller.mjs";

/**
 * Starts a Toolyard for each variant, by name, and stops them all when `use` is done. A variant has
 * the `workload` of its shared server, and may have other `servers` and its own way to `start`.
 * `use` gets `{ name, call, pids, toolyard }` for each.
 */
export async function withVariants(variants, signal, use) {
  const stops = [];
  try {
    const contenders = [];
    for (const [name, { workload, servers, start }] of Object.entries(variants)) {
      const bench = { ...workload.server, isolation: "shared" };
      const toolyard = await startForMember({ bench, ...servers }, { start });
      stops.push(toolyard.stop);
      // The gateway itself, since the embedded one has no balancer in front of it either.
      const [{ url, pid }] = toolyard.gateways;
      const target = { name, url: `${url}/mcp`, token: toolyard.token, prefix: "bench__" };
      const { call, close } = await connectCaller({ ...target, workload, signal });
      stops.push(close);
      contenders.push({ name, call, pids: [pid], toolyard });
    }
    return await use(contenders);
  } finally {
    for (const stop of stops.reverse()) await stop();
  }
}
