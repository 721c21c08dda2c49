import { parseArgs } from "node:util";
import { requireRedis } from "../support/set-up.mjs";
import { checkAuth } from "./auth.mjs";
import { checkAuthServer } from "./auth-server.mjs";
import { checkDirectly, checkThroughToolyard, PAIRINGS, SAMPLE } from "./pairings.mjs";
import { scorePairing } from "./score.mjs";
import { forEachConcurrently, REVISIONS } from "./suite.mjs";
import { checkTasks } from "./tasks.mjs";

// Usage: npm run conformance -- [--sample] [words], where each word must be in the name of a run.

const PAIRINGS_AT_ONCE = 2;
/** This scenario gives a reply only 500 to 800 ms, so a busy machine can fail it. No other is tried again. */
const TIMED_SCENARIO = "server-stateless";
const MAX_RETRIES = 2;

const { values, positionals } = parseArgs({
  allowPositionals: true,
  options: { sample: { type: "boolean" } },
});
const isChosen = ({ name }) => positionals.every((word) => name.includes(word));
const pairings = (values.sample ? SAMPLE : PAIRINGS).filter(isChosen);
const authRuns = Object.values(REVISIONS)
  .map((revision) => ({ name: `embedded, ${revision} suite, client auth`, revision }))
  .filter(isChosen);
const serverRuns = ["embedded", "redis"]
  .map((mode) => ({ name: `${mode}, authorisation server`, mode }))
  .filter(isChosen);
const taskRuns = ["embedded", "redis"]
  .map((mode) => ({ name: `${mode}, tasks extension`, mode }))
  .filter(isChosen);
if (pairings.length + authRuns.length + serverRuns.length + taskRuns.length === 0)
  throw new Error("No run has those words in its name.");
if ([...pairings, ...serverRuns, ...taskRuns].some(({ mode }) => mode === "redis")) requireRedis();

/** By the client's era, a promise of the checks without Toolyard. */
const directChecks = {};

async function resultOf(pairing) {
  const { clientEra, serverEra } = pairing;
  try {
    if (serverEra === "both") directChecks[clientEra] ??= checkDirectly(clientEra);
    const direct = serverEra === "both" ? await directChecks[clientEra] : undefined;
    return scorePairing(pairing, await checkThroughToolyard(pairing), direct);
  } catch (error) {
    return { score: "no score", problems: [{ scenario: "every scenario", message: error.message }] };
  }
}

/** Runs a pairing and prints its result. Resolves with true if it should be tried again. */
async function runPairing(pairing, mayRetry) {
  const started = Date.now();
  const { score, problems } = await resultOf(pairing);
  console.log(`${pairing.name}: ${score} in ${Math.round((Date.now() - started) / 1000)} s`);
  for (const { scenario, message } of problems) console.log(`  ${scenario}: ${message}`);
  if (problems.length === 0) return false;

  const willRetry = mayRetry && problems.every(({ scenario }) => scenario === TIMED_SCENARIO);
  if (willRetry) console.log("  That scenario depends on timing, so this pairing will run again alone.");
  else process.exitCode = 1;
  return willRetry;
}

const toRetry = [];
await forEachConcurrently(pairings, PAIRINGS_AT_ONCE, async (pairing) => {
  if (await runPairing(pairing, true)) toRetry.push(pairing);
});
for (const pairing of toRetry) {
  let retries = 0;
  // The checks without Toolyard have the same time limits, so they are made again too.
  do delete directChecks[pairing.clientEra];
  while (await runPairing(pairing, ++retries < MAX_RETRIES));
}
for (const { name, mode } of taskRuns) {
  if (!(await checkTasks(name, mode))) process.exitCode = 1;
}
for (const { name, revision } of authRuns) {
  if (!(await checkAuth(name, revision))) process.exitCode = 1;
}
for (const { name, mode } of serverRuns) {
  if (!(await checkAuthServer(name, mode))) process.exitCode = 1;
}
// The legacy HTTP server runs in this process, and waits a minute for each question that was left unanswered.
process.exit();
