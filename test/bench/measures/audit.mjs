import { join } from "node:path";
import { build } from "esbuild";
import pg from "pg";
import { BUNDLING } from "../../../scripts/bundling.mjs";
import { CACHE, ROOT } from "../../support/home.mjs";
import { run } from "../../support/processes.mjs";
import { startRedis } from "../../support/redis.mjs";
import { requireRedis } from "../../support/set-up.mjs";
import { figure, table, verdict } from "../figures.mjs";

const SIZES = [50_000, Number(process.env.AUDIT_ENTRIES ?? 5_000_000)];
const PROGRAM = join(CACHE, "bench-audit.mjs");

async function runProgram(options, { rounds, signal }) {
  const given = JSON.stringify({ ...options, sizes: SIZES, rounds: rounds * 5 });
  const { code, stdout, stderr } = await run(process.execPath, [PROGRAM, given], { signal });
  if (code !== 0) throw new Error(stderr);
  return JSON.parse(stdout);
}

/** Each resolves with the program's figures, and the bytes that an entry takes. */
const STORAGES = {
  async SQLite(options) {
    const figures = await runProgram({}, options);
    return { ...figures, bytes: figures.fileBytes / SIZES[1] };
  },
  async Redis(options) {
    requireRedis();
    const redis = await startRedis();
    const used = async () =>
      Number(/used_memory:(\d+)/.exec(await redis.use((client) => client.info("memory")))[1]);
    try {
      const before = await used();
      const figures = await runProgram({ redisUrl: redis.url }, options);
      // The program has deleted one of the large log's 29 days.
      return { ...figures, bytes: ((await used()) - before) / (SIZES[0] + (SIZES[1] * 28) / 29) };
    } finally {
      await redis.remove();
    }
  },
  async PostgreSQL(options) {
    const postgres = await (await import("../../support/postgres.mjs")).startPostgres();
    const client = new pg.Client(postgres.url);
    try {
      await client.connect();
      await client.query("CREATE DATABASE large");
      const figures = await runProgram(
        { auditUrls: [postgres.url, postgres.url.replace(/\w+$/, "large")] },
        options,
      );
      const { rows } = await client.query("SELECT pg_database_size('large') AS bytes");
      return { ...figures, bytes: rows[0].bytes / SIZES[1] };
    } finally {
      await client.end();
      await postgres.remove();
    }
  },
};

/** Measures whether reading the audit log costs more as the log grows. */
export async function measure(options) {
  await build({ ...BUNDLING, entryPoints: [join(ROOT, "test/bench/programs/audit.mjs")], outfile: PROGRAM });
  const paragraphs = [];
  for (const name of process.env.AUDIT_STORAGES?.split(",") ?? Object.keys(STORAGES)) {
    console.error(`Filling ${name}`);
    const { pages, stalls, bytes } = await STORAGES[name](options);
    const worst = Math.max(...pages.map(([, small, large]) => large / small));
    const stall = Math.max(...Object.values(stalls).map(([clock]) => clock));
    paragraphs.push(
      `${name} takes ${figure(bytes)} bytes for each entry. Times are medians of ${options.rounds * 5}.`,
      table(
        ["First page, ms", ...SIZES.map((size) => figure(size)), "ratio"],
        pages.map(([query, small, large]) => [
          query,
          figure(small, 1),
          figure(large, 1),
          figure(large / small, 2),
        ]),
      ),
      table(
        ["Longest stall, ms", "by the clock", "CPU"],
        Object.entries(stalls).map(([work, times]) => [work, ...times.map((ms) => figure(ms))]),
      ),
      verdict(worst <= 2, "at most 2× the time for the larger log", `${figure(worst, 2)}×`),
      verdict(stall < 50, "no stall of 50 ms", `${figure(stall)} ms`),
    );
  }
  return paragraphs;
}
