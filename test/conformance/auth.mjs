import { fileURLToPath } from "node:url";
import { forEachConcurrently, runClientScenario, scoredScenarios } from "./suite.mjs";

const DRIVER = fileURLToPath(new URL("auth-driver.mjs", import.meta.url));
const AT_ONCE = 3;
/** It allows a reconnection only 200 ms of delay, so it runs alone, and again if a busy machine fails it. */
const RETRY_SCENARIO = "sse-retry";
const MAX_TRIES = 3;

/** Runs the suite's client scenarios for auth and resumption through the CLI, prints the score, and says whether all passed. */
export async function checkAuth(name, revision) {
  const scenarios = scoredScenarios(revision, "client").filter((scenario) => scenario.startsWith("auth/"));
  const failures = [];
  await forEachConcurrently(scenarios, AT_ONCE, async (scenario) => {
    failures.push(...(await failuresOf(scenario, revision)));
  });
  console.log(`${name}: ${scenarios.length - failures.length}/${scenarios.length}`);
  if (scoredScenarios(revision, "client").includes(RETRY_SCENARIO))
    failures.push(...(await checkRetry(revision)));
  for (const failure of failures) console.log(failure);
  return failures.length === 0;
}

async function checkRetry(revision) {
  let failures;
  let tries = 0;
  do failures = await failuresOf(RETRY_SCENARIO, revision);
  while (failures.length > 0 && ++tries < MAX_TRIES);
  console.log(`  ${RETRY_SCENARIO}: ${1 - failures.length}/1`);
  return failures;
}

async function failuresOf(scenario, revision) {
  const command = `"${process.execPath}" "${DRIVER}"`;
  const { code, stdout, stderr } = await runClientScenario(command, scenario, revision);
  const hasPassed = code === 0 && /Passed: [1-9]\d*\/\d+, 0 failed, 0 warnings/.test(stdout + stderr);
  return hasPassed ? [] : [`${scenario}:\n${stdout}${stderr}`];
}
