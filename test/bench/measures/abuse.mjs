import { fileURLToPath } from "node:url";
import { ABUSES, runAbuse, startForAbuse } from "../../support/abuses.mjs";
import { start } from "../../support/processes.mjs";
import { requireRedis } from "../../support/set-up.mjs";
import { figure, median, percentile, table, verdict } from "../figures.mjs";
import { peakMebibytes } from "../usage.mjs";

const COLLEAGUE = fileURLToPath(new URL("../programs/colleague.mjs", import.meta.url));

/** Measures what a colleague notices while one member does their worst. */
export async function measure({ signal }) {
  requireRedis();
  const paragraphs = [];
  for (const mode of ["embedded", "redis"]) {
    const toolyard = await startForAbuse(mode);
    const results = [];
    try {
      for (const abuse of ABUSES) {
        signal.throwIfAborted();
        results.push(await watch(toolyard, abuse));
      }
    } finally {
      await toolyard.stop();
    }
    const worst = Math.max(...results.map(({ p99 }) => p99));
    paragraphs.push(
      table(
        [mode, "refusal ms", "colleague's calls", "failed", "p99 ms", "gateway's peak MiB"],
        results.map(({ cells }) => cells),
      ),
      verdict(
        worst < 250 && results.every(({ failed }) => failed === 0),
        "no failure, and a p99 under 250 ms",
        `${figure(worst)} ms`,
      ),
    );
  }
  return paragraphs;
}

async function watch(toolyard, abuse) {
  const colleague = start(process.execPath, [COLLEAGUE, toolyard.url, toolyard.colleague]);
  await colleague.printed(/Ready/);
  const [replies, peak] = await peakMebibytes(toolyard.gateways[0].pid, () =>
    runAbuse(toolyard, abuse).finally(() => colleague.child.stdin.end()),
  );
  await colleague.exited;
  const calls = JSON.parse(colleague.stdout);
  const refusals = replies.filter(({ text }) => abuse.refusal?.test(text)).map(({ ms }) => ms);
  if (abuse.refusal ? refusals.length === 0 : replies[0].status !== 200)
    throw new Error(`${abuse.name}: ${replies.at(-1).text}`);
  const failed = calls.filter(({ status }) => status !== 200).length;
  const p99 = percentile(
    calls.map(({ ms }) => ms),
    0.99,
  );
  const refusalMs = abuse.refusal ? figure(median(refusals)) : "it works";
  return {
    failed,
    p99,
    cells: [abuse.name, refusalMs, ...[calls.length, failed, p99, peak].map((value) => figure(value))],
  };
}
