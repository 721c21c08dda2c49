import { connectCaller } from "./caller.mjs";
import { loadFolder } from "./folder.mjs";

const ROLES = ["toolyard", "peer", "floor"];

/**
 * Starts every contender that offers `isolation`, each in front of its own copy of the workload's
 * server, and stops them all when `use` is done. `use` gets `{ name, role, pids, call }` for each.
 *
 * A file in contenders/ exports:
 * - `role`: "toolyard" is held to the targets, "peer" is what it must beat, "floor" is for scale.
 * - `names`: its name in the tables, under each isolation that it offers.
 * - `start(server, isolation)`: takes an mcp.json entry and resolves with `{ url, pids, stop }`, and
 *   with any `token` and `prefix` of tool names. `pids` leaves out the server's processes.
 */
export async function withContenders({ workload, isolation, roles = ROLES, signal }, use) {
  const modules = [...(await loadFolder("contenders")).values()]
    .filter(({ names, role }) => isolation in names && roles.includes(role))
    .sort((a, b) => ROLES.indexOf(a.role) - ROLES.indexOf(b.role));
  const stops = [];
  try {
    const contenders = [];
    for (const { names, role, start } of modules) {
      const name = names[isolation];
      const { url, token, prefix = "", pids, stop } = await start(workload.server, isolation);
      stops.push(stop);
      const { call, close } = await connectCaller({ name, url, token, prefix, workload, signal });
      stops.push(close);
      contenders.push({ name, role, pids, call });
    }
    return await use(contenders);
  } finally {
    for (const stop of stops.reverse()) await stop();
  }
}

/**
 * Gives each contender one turn a round, and resolves with each one's `results`. The order rotates,
 * so that neither a drift in the machine's speed nor a neighbour's aftermath falls on one of them.
 */
export async function takeTurns(contenders, rounds, turn) {
  const entries = contenders.map((contender) => ({ ...contender, results: [] }));
  for (let round = 0; round < rounds; round++) {
    console.error(`Round ${round + 1} of ${rounds}`);
    for (let place = 0; place < entries.length; place++) {
      const entry = entries[(round + place) % entries.length];
      entry.results.push(await turn(entry));
    }
  }
  return entries;
}
