import { startCluster } from "../../support/cluster.mjs";
import { startForMember } from "../../support/member.mjs";
import { requireRedis } from "../../support/set-up.mjs";
import { connectCaller } from "../caller.mjs";
import { takeTurns } from "../contenders.mjs";
import { figure, median, table } from "../figures.mjs";
import { IN_FLIGHT, underLoad, warmUp } from "../load.mjs";
import { kibibyteEcho as workload } from "../workloads.mjs";

const COUNTS = [1, 2, 4];

/** Measures how the rate, and Redis's own load, change with the number of gateways. */
export async function measure({ rounds, seconds, signal }) {
  requireRedis();
  const start = (home) => startCluster(home, [], { gateways: Math.max(...COUNTS), workers: 1 });
  const toolyard = await startForMember({ bench: { ...workload.server, isolation: "shared" } }, { start });
  const { gateways, token, redis } = toolyard;
  const callers = [];
  try {
    for (const { url } of gateways)
      callers.push(
        await connectCaller({ name: url, url: `${url}/mcp`, token, prefix: "bench__", workload, signal }),
      );
    await warmUp(callers);
    const contenders = COUNTS.map((count) => ({ count }));
    const entries = await takeTurns(contenders, rounds, async ({ count }) => {
      let calls = 0;
      const call = () => callers[calls++ % count].call();
      const before = await loadOf(redis);
      const result = await underLoad({ call, pids: gateways.map(({ pid }) => pid) }, seconds);
      const after = await loadOf(redis);
      return {
        ...result,
        redis: (after.cpu - before.cpu) / calls,
        commands: (after.commands - before.commands) / calls,
      };
    });
    const cellsOf = ({ count, results }) => {
      const of = (key, decimals) => figure(median(results.map((result) => result[key])), decimals);
      return [String(count), of("rate"), of("cpu"), of("redis"), of("commands", 1)];
    };
    return [
      `Four gateways and one worker share a Redis. ${IN_FLIGHT} calls in flight are spread over some of the gateways. Medians of ${rounds} × ${seconds} s.`,
      table(
        ["Gateways", "calls/s", "their CPU µs a call", "Redis's CPU µs a call", "its commands a call"],
        entries.map(cellsOf),
      ),
    ];
  } finally {
    for (const { close } of callers) close();
    await toolyard.stop();
  }
}

/** The commands include those that scripts make. */
async function loadOf(redis) {
  const info = await redis.use((client) => client.info());
  const read = (name) => Number(new RegExp(`^${name}:(.*)`, "m").exec(info)[1]);
  return {
    cpu: (read("used_cpu_sys") + read("used_cpu_user")) * 1e6,
    commands: read("total_commands_processed"),
  };
}
