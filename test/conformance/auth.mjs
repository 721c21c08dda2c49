import { fileURLToPath } from "node:url";
import { forEachConcurrently, runClientScenario, scoredScenarios } from "./suite.mjs";

const DRIVER = fileURLToPath(new URL("auth-driver.mjs", import.meta.url));
const AT_ONCE = 3;

/** Runs the suite's client auth scenarios through the CLI, prints the score, and says whether all passed. */
export async function checkAuth(name, revision) {
  const scenarios = scoredScenarios(revision, "client").filter((scenario) => scenario.startsWith("auth/"));
  const command = `"${process.execPath}" "${DRIVER}"`;
  const failures = [];
  await forEachConcurrently(scenarios, AT_ONCE, async (scenario) => {
    const { code, stdout, stderr } = await runClientScenario(command, scenario, revision);
    if (code !== 0 || !/Passed: [1-9]\d*\/\d+, 0 failed, 0 warnings/.test(stdout + stderr))
      failures.push(`${scenario}:\n${stdout}${stderr}`);
  });
  console.log(`${name}: ${scenarios.length - failures.length}/${scenarios.length}`);
  for (const failure of failures) console.log(failure);
  return failures.length === 0;
}
