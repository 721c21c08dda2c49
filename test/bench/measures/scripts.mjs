import { setTimeout as sleep } from "node:timers/promises";
import { fileURLToPath } from "node:url";
import { send } from "../../support/abuses.mjs";
import { connectClient } from "../../support/clients.mjs";
import { ROOT } from "../../support/home.mjs";
import { startForMember } from "../../support/member.mjs";
import { start } from "../../support/processes.mjs";
import { fixture, reference } from "../../support/servers.mjs";
import { figure, median, percentile, table, verdict } from "../figures.mjs";
import { millisecondsOf, oneByOne } from "../load.mjs";
import { RUNAWAYS, TASKS } from "../script-tasks.mjs";

const COLLEAGUE = fileURLToPath(new URL("../programs/colleague.mjs", import.meta.url));
const ECHO = fileURLToPath(new URL("../programs/echo-server.mjs", import.meta.url));
const WATCH_SECONDS = 5;
const AsyncFunction = (async () => {}).constructor;

/** Measures what scripts save a model, what one costs, and what a colleague notices of one that runs away. */
export async function measure({ rounds, seconds, signal }) {
  const servers = {
    files: reference("filesystem", { args: [ROOT], isolation: "shared" }),
    graph: reference("memory", {
      env: { MEMORY_FILE_PATH: "${TOOLYARD_WORKSPACE}/graph.jsonl" },
      isolation: "shared",
    }),
    echo: { command: process.execPath, args: [ECHO], isolation: "shared" },
    team: fixture("slow", { isolation: "shared" }),
  };
  const toolyard = await startForMember(servers);
  try {
    return [
      ...(await savings(toolyard)),
      ...(await cost(toolyard, seconds)),
      ...(await runaways(toolyard, rounds, signal)),
    ];
  } finally {
    await toolyard.stop();
  }
}

/** The same code runs here, where each call and its result's text count as a model's, and then as a script. */
async function savings({ url, token, call }) {
  const client = await connectClient("SDK 2 legacy", `${url}/mcp`, { token });
  let bytes = 0;
  async function callTool(name, args) {
    const result = await client.callTool({ name, arguments: args });
    const text = result.content.map((block) => block.text).join("");
    if (result.isError) throw new Error(text);
    bytes += Buffer.byteLength(JSON.stringify(args) + text);
    return result.structuredContent ?? text;
  }
  const serverNamed = (server) =>
    new Proxy({}, { get: (_, tool) => (args) => callTool(`${server}__${tool}`, args) });
  const tools = new Proxy({}, { get: (_, server) => serverNamed(server) });
  const rows = [];
  for (const [name, code] of Object.entries(TASKS)) {
    bytes = 0;
    const expected = JSON.stringify(await new AsyncFunction("tools", code)(tools));
    const direct = bytes;
    // The script must do its own writing, so what was just written is removed.
    if (code.includes("create_entities")) {
      const entityNames = (await call("graph__read_graph")).structuredContent.entities.map(
        (entity) => entity.name,
      );
      await call("graph__delete_entities", { entityNames });
    }
    bytes = 0;
    const answer = await callTool("tool_script", { code: code.replace(/^ +/gm, "") });
    if (answer !== expected || answer === "[]") throw new Error(`${name}: ${answer} is not ${expected}`);
    rows.push([name, direct, bytes]);
  }
  await client.close();
  const total = ["All five", ...[1, 2].map((column) => rows.reduce((sum, row) => sum + row[column], 0))];
  const least = Math.min(...rows.map(([, direct, scripted]) => direct / scripted));
  return [
    table(
      ["Task", "bytes, call by call", "bytes, as a script", "fewer"],
      [...rows, total].map(([name, direct, scripted]) => [
        name,
        figure(direct),
        figure(scripted),
        `${figure(direct / scripted)}×`,
      ]),
    ),
    verdict(least >= 20, "each at least 20× fewer", `${figure(least)}× at least`),
  ];
}

async function cost(toolyard, seconds) {
  const post = (path, body) => async () => {
    const { status, text } = await send(toolyard, `/api/v1${path}`, body);
    if (status !== 200 || text.includes("isError")) throw new Error(text);
  };
  const direct = post("/tools/echo__echo/call", { arguments: { message: "a" } });
  const scripted = post("/scripts", { code: 'return tools.echo.echo({ message: "a" })' });
  const [plainMs, scriptMs] = [await oneByOne(direct, seconds), await oneByOne(scripted, seconds)];
  const evidence = `${figure(scriptMs, 1)} ms for a script of one call, ${figure(plainMs, 1)} ms for that call, in medians of ${seconds} s`;
  return [verdict(scriptMs - plainMs < 10, "a trivial script adds under 10 ms", evidence)];
}

async function runaways(toolyard, rounds, signal) {
  await toolyard.api("POST", "/users", { name: "colleague", profile: "members" });
  const { token } = (await toolyard.api("POST", "/tokens", { user: "colleague" })).body;
  const cases = [["Idle"], ...Object.entries(RUNAWAYS)].map(([name, [code, error] = []]) => ({
    name,
    code,
    error,
    ends: [],
    times: [],
  }));
  for (let round = 0; round < rounds; round++)
    for (const { name, code, error, ends, times } of cases) {
      signal.throwIfAborted();
      const colleague = start(process.execPath, [COLLEAGUE, toolyard.url, token]);
      await colleague.printed(/Ready/);
      async function runAway() {
        const { text } = await send(toolyard, "/api/v1/scripts", { code });
        if (!error.test(text)) throw new Error(`${name}: ${text}`);
      }
      try {
        for (const end = Date.now() + WATCH_SECONDS * 1000; Date.now() < end; )
          await (code ? millisecondsOf(runAway).then((ms) => ends.push(ms)) : sleep(100));
      } finally {
        colleague.child.stdin.end();
      }
      await colleague.exited;
      const calls = JSON.parse(colleague.stdout);
      if (calls.some(({ status }) => status !== 200)) throw new Error(`${name}: a colleague's call failed`);
      times.push(...calls.map(({ ms }) => ms));
    }
  const p99s = cases.map(({ times }) => percentile(times, 0.99));
  const worst = Math.max(...p99s) / p99s[0];
  return [
    `One member runs each script again and again for ${rounds} × ${WATCH_SECONDS} s, while a colleague makes 50 calls a second.`,
    table(
      ["Script", "ends after ms", "colleague's median ms", "colleague's p99 ms"],
      cases.map(({ name, ends, times }, index) => [
        name,
        ends.length > 0 ? figure(median(ends)) : "",
        figure(median(times), 1),
        figure(p99s[index], 1),
      ]),
    ),
    verdict(worst <= 2, "a p99 within twice its idle value", `${figure(worst, 1)}×`),
  ];
}
