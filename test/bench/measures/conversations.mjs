import { setTimeout as sleep } from "node:timers/promises";
import { startCluster } from "../../support/cluster.mjs";
import { startEmbedded } from "../../support/embedded.mjs";
import { startForMember } from "../../support/member.mjs";
import { requireRedis } from "../../support/set-up.mjs";
import { connectCaller } from "../caller.mjs";
import { figure, median, range, table, verdict } from "../figures.mjs";
import { millisecondsOf } from "../load.mjs";
import { referenceEcho } from "../workloads.mjs";

const WARM_UP_CALLS = 3000;
const CALLS_A_TURN = 200;
/** Long enough for the next spare to have started. */
const APART_MS = 2000;
const TARGETS = { later: 1.2, first: 30 };

/** Times a conversation's first call and its later ones, with no `isolation` or `sandbox` key. */
export async function measure({ rounds, seconds, signal }) {
  requireRedis();
  const modes = {
    embedded: startEmbedded,
    "through a worker": (home) => startCluster(home, [], { gateways: 1, workers: 1 }),
  };
  const rows = [];
  const verdicts = [];
  for (const [mode, start] of Object.entries(modes)) {
    const times = await timesIn(start, rounds * seconds, signal);
    for (const [name, all] of Object.entries(times))
      rows.push([`${mode}: ${name}`, figure(median(all), 2), range(all, 2)]);
    const later = median(times["later call"]) / median(times["call under shared"]);
    const first = median(times["cold start"]) / median(times["first call"]);
    verdicts.push(
      verdict(
        later <= TARGETS.later,
        `${mode}, a later call takes at most ${TARGETS.later}× one under shared`,
        `${figure(later, 2)}×`,
      ),
      verdict(
        first >= TARGETS.first,
        `${mode}, a first call takes at most 1/${TARGETS.first} of a cold start`,
        `1/${Math.floor(first)}`,
      ),
    );
  }
  return [
    "The reference server-everything's `echo` in its sandbox, one call at a time, as a member. " +
      `Each row has ${rounds * seconds} turns. A turn of later or shared calls is the median of ${CALLS_A_TURN}, ` +
      `after ${figure(WARM_UP_CALLS)} of warm-up. A cold start is a first call with no spare.`,
    table(["", "median ms", "range"], rows),
    ...verdicts,
  ];
}

async function timesIn(start, turns, signal) {
  const { server } = referenceEcho;
  const servers = {
    auto: server,
    shared: { ...server, isolation: "shared" },
    cold: { ...server, spares: 0 },
  };
  const toolyard = await startForMember(servers, { start });
  const opened = [];
  async function startConversation(name) {
    const target = {
      name,
      url: `${toolyard.gateways[0].url}/mcp`,
      token: toolyard.token,
      prefix: `${name}__`,
    };
    opened.push(await connectCaller({ ...target, workload: referenceEcho, signal }));
    return opened.at(-1).call;
  }
  try {
    const { sandbox } = await toolyard.server("auto");
    if (sandbox !== "on") throw new Error(`The sandbox is ${sandbox} here.`);
    const times = { "later call": [], "call under shared": [], "first call": [], "cold start": [] };
    const callers = [
      ["later call", await startConversation("auto")],
      ["call under shared", await startConversation("shared")],
    ];
    for (const [, call] of callers) await medianOf(call, WARM_UP_CALLS);
    for (let turn = 0; turn < turns; turn++) {
      for (const [name, call] of turn % 2 ? callers.toReversed() : callers)
        times[name].push(await medianOf(call, CALLS_A_TURN));
    }
    for (let turn = 0; turn < turns; turn++) {
      times["cold start"].push(await millisecondsOf(await startConversation("cold")));
      await sleep(APART_MS / 4);
      times["first call"].push(await millisecondsOf(await startConversation("auto")));
      await sleep(APART_MS);
    }
    return times;
  } finally {
    for (const { close } of opened) close();
    await toolyard.stop();
  }
}

async function medianOf(call, calls) {
  const times = [];
  while (times.length < calls) times.push(await millisecondsOf(call));
  return median(times);
}
