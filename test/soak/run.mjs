import { setTimeout as sleep } from "node:timers/promises";
import { inspect, parseArgs } from "node:util";
import { figure, table } from "../bench/figures.mjs";
import { sdk1Http } from "../fixtures/sdk-handlers.mjs";
import { createSdk1Server } from "../fixtures/sdk-servers.mjs";
import { listenOnLoopback } from "../support/loopback.mjs";
import { startForMember } from "../support/member.mjs";
import { START } from "../support/modes.mjs";
import { discardTraces } from "../support/otlp-receiver.mjs";
import { requireRedis } from "../support/set-up.mjs";
import { levelsOf, readGauges } from "./gauges.mjs";
import { activitiesAt, SETTINGS, serversAround } from "./traffic.mjs";

const SAMPLE_MS = 5000;

const minutes = Number(parseArgs({ options: { minutes: { type: "string", default: "15" } } }).values.minutes);
if (!(minutes >= 1 && minutes <= 1440) || process.platform !== "linux") {
  console.error("Usage, on Linux: npm run soak -- [--minutes 15]");
  process.exit(2);
}
requireRedis();

const ended = new AbortController();
let isCutShort = false;
function cutShort() {
  isCutShort = true;
  ended.abort();
}
for (const signal of ["SIGINT", "SIGTERM"]) process.once(signal, cutShort);
const timer = setTimeout(() => ended.abort(), minutes * 60_000);

async function repeat(act, pauseMs) {
  while (!ended.signal.aborted) {
    await act();
    await sleep(pauseMs);
  }
}

async function soak(mode, remoteUrl) {
  function start(home) {
    home.env.OTEL_EXPORTER_OTLP_ENDPOINT = collector.url;
    return START[mode](home);
  }
  const toolyard = await startForMember(serversAround(remoteUrl), { start, settings: SETTINGS });
  try {
    const samples = [];
    const rows = (await activitiesAt(toolyard)).map((activity) => ({ ...activity, times: 0, wrong: 0 }));
    async function attempt(row) {
      row.times++;
      await row.act().catch((error) => {
        if (row.wrong++ < 3) console.error(`${mode}, ${row.name}: ${inspect(error).slice(0, 2000)}`);
      });
    }
    await Promise.all([
      repeat(async () => samples.push(await readGauges(toolyard)), SAMPLE_MS),
      ...rows.map((row) => repeat(() => attempt(row), row.pauseMs)),
    ]);
    return report(mode, rows, levelsOf(samples));
  } catch (error) {
    cutShort();
    console.error(error, toolyard.log().slice(-2000));
    return false;
  } finally {
    await toolyard.stop();
  }
}

function report(mode, rows, levels) {
  const done = rows.map(({ name, times, wrong }) => [name, figure(times), figure(wrong)]);
  const levelRows = levels.map(({ name, thirds, isLevel }) => [
    name,
    ...thirds.map((value) => figure(value)),
    isLevel ? "level" : "GROWING",
  ]);
  console.log(`\n## ${mode}\n\n${table(["", "times", "wrong"], done)}\n`);
  console.log(table(["median", "first third", "middle", "last", ""], levelRows));
  return levels.every(({ isLevel }) => isLevel) && rows.every(({ wrong }) => wrong === 0);
}

const remote = await listenOnLoopback(sdk1Http(createSdk1Server).handle);
const collector = await discardTraces();
console.log(`Soaking both modes for ${minutes} minutes, on Node ${process.versions.node}.`);
const passed = await Promise.all(Object.keys(START).map((mode) => soak(mode, remote.url)));
clearTimeout(timer);
await Promise.all([remote.close(), collector.close()]);
process.exitCode = passed.every(Boolean) && !isCutShort ? 0 : 1;
