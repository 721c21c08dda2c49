import { readdirSync, readFileSync } from "node:fs";
import { totalmem } from "node:os";
import { setTimeout as sleep } from "node:timers/promises";
import { textOf } from "../../support/api-client.mjs";
import { startForMember } from "../../support/member.mjs";
import { openWire } from "../../support/wire.mjs";
import { figure, table, verdict } from "../figures.mjs";
import { residentMebibytes } from "../usage.mjs";
import { referenceEcho } from "../workloads.mjs";

const PEOPLE = 50;
const SERVERS = 10;
/** Long enough for every process to have been measured, and those over the limit to have ended. */
const SETTLE_MS = 10_000;
const LIMITS = { "4,096": 4096, "the default": undefined };
/** What spares, the gateway and the pages that processes share may add to `max_session_memory`. */
const ALLOWANCE_MIB = 1536;

/** Measures the memory of a team's conversations, when everyone has state on every server. */
export async function measure({ signal }) {
  const rows = [];
  const verdicts = [];
  for (const [name, limit] of Object.entries(LIMITS)) {
    const { peak, settled, connections, gateway } = await fill(limit, signal);
    const stated = (limit ?? totalmem() / 2 ** 21) + ALLOWANCE_MIB;
    rows.push([
      limit ? name : `${name} (${figure(totalmem() / 2 ** 21)})`,
      ...[connections, gateway, settled, peak].map((value) => figure(value)),
    ]);
    verdicts.push(
      verdict(
        peak <= stated,
        `with ${name}, the peak is within the limit plus ${figure(ALLOWANCE_MIB)} MiB`,
        `${figure(peak)} of ${figure(stated)}`,
      ),
    );
  }
  return [
    `${PEOPLE} members each open a session, call a tool that is not read-only on each of ${SERVERS} copies of the ` +
      "reference server-everything, and never end the session. Every call must succeed. The total is the " +
      "proportional set size of the gateway and all its descendants, read after each person.",
    table(["max_session_memory, MiB", "connections kept", "gateway MiB", "total MiB", "its peak"], rows),
    ...verdicts,
  ];
}

async function fill(limit, signal) {
  const names = Array.from({ length: SERVERS }, (_, index) => `s${index}`);
  const servers = Object.fromEntries(names.map((name) => [name, referenceEcho.server]));
  const toolyard = await startForMember(servers, { settings: { max_session_memory: limit } });
  const [{ pid }] = toolyard.processes;
  try {
    let peak = 0;
    for (let person = 0; person < PEOPLE; person++) {
      const user = `person${person}`;
      await toolyard.api("POST", "/users", { name: user, profile: "members" });
      const { token } = (await toolyard.api("POST", "/tokens", { user })).body;
      const wire = await openWire("legacy", `${toolyard.url}/mcp`, { token });
      for (const name of names) {
        signal.throwIfAborted();
        const said = textOf(await wire.call(`${name}__toggle-subscriber-updates`));
        if (!said.startsWith("Started")) throw new Error(`${user} on ${name} was told: ${said}`);
      }
      peak = Math.max(peak, treeMebibytes(pid));
    }
    await sleep(SETTLE_MS);
    const connections = Number(/^toolyard_conversation_connections (\d+)/m.exec(await toolyard.metrics())[1]);
    const settled = treeMebibytes(pid);
    return { peak: Math.max(peak, settled), settled, connections, gateway: residentMebibytes([pid]) };
  } finally {
    await toolyard.stop();
  }
}

function treeMebibytes(pid) {
  try {
    const own =
      Number(/^Pss:\s*(\d+) kB/m.exec(readFileSync(`/proc/${pid}/smaps_rollup`, "latin1"))[1]) / 1024;
    const children = readdirSync(`/proc/${pid}/task`).flatMap((thread) =>
      readFileSync(`/proc/${pid}/task/${thread}/children`, "latin1").split(" ").filter(Boolean),
    );
    return children.reduce((sum, child) => sum + treeMebibytes(child), own);
  } catch {
    // The process ended while it was being read.
    return 0;
  }
}
