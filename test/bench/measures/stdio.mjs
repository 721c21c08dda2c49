import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { createInterface } from "node:readline";
import { serveManyServers } from "../../fixtures/many-servers.mjs";
import { createHome, TOOLYARD } from "../../support/home.mjs";
import { takeTurns } from "../contenders.mjs";
import { figure, median, range, table, verdict } from "../figures.mjs";
import { millisecondsOf } from "../load.mjs";

const TARGET = 5;
const [SERVERS, TOOLS_EACH, STARTS] = [5, 100, 3];
const INITIALIZE = {
  protocolVersion: "2025-11-25",
  capabilities: {},
  clientInfo: { name: "bench", version: "1" },
};

/** Measures how soon a client that starts `toolyard stdio` has its tools. */
export async function measure({ rounds, signal }) {
  const tools = Array.from({ length: TOOLS_EACH }, (_, at) => ({
    name: `tool${at}`,
    description: `Tool ${at} has a description of the usual length. `.repeat(4),
  }));
  const remote = await serveManyServers(
    Object.fromEntries(Array.from({ length: SERVERS }, (_, at) => [`server${at}`, tools])),
  );
  const home = createHome({ servers: remote.servers, settings: { tool_discovery: { mode: "eager" } } });
  const env = { PATH: process.env.PATH, HOME: home.dir };
  try {
    // This start stores the lists.
    await timeToList(env, signal);
    const entries = await takeTurns(
      [
        { name: "`toolyard stdio`, to its list", time: () => timeToList(env, signal) },
        {
          name: "`node -e 0`",
          time: () => millisecondsOf(() => execFileSync(process.execPath, ["-e", "0"], { env })),
        },
      ],
      rounds * STARTS,
      ({ time }) => time(),
    );
    const [ours, bare] = entries.map(({ results }) => median(results));
    return [
      `From start to a stored list of ${SERVERS * TOOLS_EACH} tools. Medians of ${rounds * STARTS} starts.`,
      table(
        ["", "median ms", "its range"],
        entries.map(({ name, results }) => [name, figure(median(results)), range(results)]),
      ),
      verdict(ours / bare <= TARGET, `at most ${TARGET}× a bare Node`, `${figure(ours / bare, 1)}×`),
    ];
  } finally {
    await remote.close();
    await home.remove();
  }
}

async function timeToList(env, signal) {
  const started = performance.now();
  const child = spawn(process.execPath, [TOOLYARD, "stdio"], {
    env,
    signal,
    stdio: ["pipe", "pipe", "ignore"],
  });
  const exited = once(child, "exit");
  const send = (message) => child.stdin.write(`${JSON.stringify({ jsonrpc: "2.0", ...message })}\n`);
  try {
    send({ id: 1, method: "initialize", params: INITIALIZE });
    for await (const line of createInterface({ input: child.stdout })) {
      const { id, result } = JSON.parse(line);
      if (id === 1) {
        send({ method: "notifications/initialized" });
        send({ id: 2, method: "tools/list" });
      }
      if (id !== 2) continue;
      if (result?.tools.length >= SERVERS * TOOLS_EACH) return performance.now() - started;
      throw new Error(`Not the whole list: ${line.slice(0, 300)}`);
    }
    throw new Error("toolyard stdio ended before it listed its tools.");
  } finally {
    child.stdin.end();
    await exited;
  }
}
