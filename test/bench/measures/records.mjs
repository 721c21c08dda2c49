import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { pathToFileURL } from "node:url";
import { build } from "esbuild";
import { BUNDLING } from "../../../scripts/bundling.mjs";
import { ADMIN_TOKEN, apiClient } from "../../support/api-client.mjs";
import { SECRET_KEY } from "../../support/cluster.mjs";
import { startGateway, TOKENS } from "../../support/embedded.mjs";
import { createHome, ROOT } from "../../support/home.mjs";
import { start } from "../../support/processes.mjs";
import { startRedis } from "../../support/redis.mjs";
import { requireRedis } from "../../support/set-up.mjs";
import { figure, median, table, verdict } from "../figures.mjs";
import { cpuMicroseconds } from "../usage.mjs";

const FULL = { jobs: 100_000, users: 10_000, tokens: 50_000, approvals: 20_000 };
const MEMBER_TOKEN = `ty_${"0".repeat(16)}_${"s".repeat(43)}`;
const READS = 41;
const IDLE_SECONDS = 10;
const PROGRAMS = join(ROOT, "test/bench/programs");

const LISTS = [
  ["/jobs", "admin"],
  ["/jobs?status=failed", "admin"],
  ["/jobs", "member"],
  ["/jobs?status=failed", "member"],
  ["/users", "admin"],
  ["/tokens", "admin"],
  ["/tokens", "member"],
  ["/approvals?status=all", "admin"],
  ["/approvals?status=denied", "admin"],
  ["/approvals?status=all", "member"],
];

/** The first page of each list, in a full store and in one a hundredth of its size. */
export async function measure({ signal }) {
  requireRedis();
  const filler = join(ROOT, "node_modules/.cache/toolyard/fill-records.mjs");
  await build({ ...BUNDLING, entryPoints: [join(PROGRAMS, "fill-records.ts")], outfile: filler });
  const paragraphs = [];
  for (const adapter of ["SQLite", "Redis"]) {
    const stops = [];
    try {
      const gateways = [];
      for (const scale of [0.01, 1]) gateways.push(await filledGateway(adapter, scale, filler, stops));
      paragraphs.push(`### ${adapter}`, ...(await compare(gateways, signal)));
    } finally {
      for (const stop of stops.reverse()) await stop();
    }
  }
  return paragraphs;
}

async function filledGateway(adapter, scale, filler, stops) {
  const home = createHome({ servers: {}, settings: { profiles: { default: {} } } });
  stops.push(home.remove);
  const redis = adapter === "Redis" ? await startRedis() : undefined;
  if (redis) stops.push(redis.remove);
  const counts = Object.fromEntries(Object.entries(FULL).map(([kind, count]) => [kind, count * scale]));
  const config = {
    dataDir: home.dataDir,
    redisUrl: redis?.url,
    secretKey: SECRET_KEY,
    counts,
    memberSecret: MEMBER_TOKEN,
  };
  const filling = start(process.execPath, [filler], { env: { FILL_CONFIG: JSON.stringify(config) } });
  if ((await filling.exited) !== 0) throw new Error(filling.stderr);
  const gateway = await startGateway(home, [], {
    ...TOKENS,
    ...(redis && { TOOLYARD_REDIS_URL: redis.url, TOOLYARD_SECRET_KEY: SECRET_KEY }),
    NODE_OPTIONS: `--import ${pathToFileURL(join(PROGRAMS, "report-stalls.mjs"))}`,
  });
  stops.push(() => gateway.stop("SIGKILL"));
  return Object.assign(gateway, apiClient(gateway.url));
}

async function compare(gateways, signal) {
  async function timeOf({ api }, [path, reader]) {
    const token = reader === "admin" ? ADMIN_TOKEN : MEMBER_TOKEN;
    const started = performance.now();
    const { body, text } = await api("GET", path, undefined, { token, signal });
    if (Object.values(body)[0]?.length !== 100)
      throw new Error(`${path} gave no full page: ${text.slice(0, 200)}`);
    return performance.now() - started;
  }
  async function longestStall(report) {
    gateways[1].child.kill("SIGUSR2");
    return Number((await gateways[1].printed(new RegExp(`stall ${report}: (\\S+) ms`)))[1]);
  }

  for (const list of LISTS) for (const gateway of gateways) await timeOf(gateway, list);
  await longestStall(1);
  const medians = [];
  for (const list of LISTS) {
    const times = gateways.map(() => []);
    for (let read = 0; read < READS; read++) {
      for (const [at, gateway] of gateways.entries()) times[at].push(await timeOf(gateway, list));
    }
    medians.push(times.map(median));
  }
  const before = gateways.map(({ pid }) => cpuMicroseconds([pid]));
  await sleep(IDLE_SECONDS * 1000, undefined, { signal });
  const idle = gateways.map(({ pid }, at) => figure((cpuMicroseconds([pid]) - before[at]) / 1000));
  const stall = await longestStall(2);

  const worst = Math.max(...medians.map(([small, full]) => full / small));
  const rows = medians.map(([small, full], at) => [
    LISTS[at].join(", as "),
    figure(small, 1),
    figure(full, 1),
    `${figure(full / small, 2)}×`,
  ]);
  return [
    table(["First page of 100", "A hundredth, ms", "Full, ms", "Ratio"], rows),
    `In ${IDLE_SECONDS} idle seconds, the two gateways used ${idle.join(" and ")} ms of CPU, the stall monitor's included.`,
    verdict(
      worst <= 2,
      "a first page takes at most twice as long in the full store",
      `${figure(worst, 2)}× at worst`,
    ),
    verdict(stall < 50, "the event loop is never held for 50 ms", `${figure(stall)} ms at most`),
  ];
}
