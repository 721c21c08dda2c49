import { createHome } from "../support/home.mjs";
import { START } from "../support/modes.mjs";
import { fixture } from "../support/servers.mjs";
import { startShim } from "./shim.mjs";
import { forEachConcurrently, runServerScenario } from "./suite.mjs";

/** The suite itself skips one more, on status notifications. */
const SCENARIOS = [
  "lifecycle",
  "capability-negotiation",
  "wire-fields",
  "request-state-removal",
  "mrtr-input",
  "request-headers",
  "dispatch-and-envelope",
  "mrtr-composition",
].map((name) => `tasks-${name}`);

/** It expects a client with no tasks to be refused a tool that requires one, and Toolyard gives that client the result. */
const CONTRARY = "tasks-required-task-error";

/** Runs the scenarios of the tasks extension through Toolyard, and prints the score. Resolves to whether it is as expected. */
export async function checkTasks(name, mode) {
  const home = createHome({ servers: { suite: fixture("task-server", { isolation: "shared" }) } });
  const toolyard = await START[mode](home, [], { workers: 1 });
  const shim = await startShim(`${toolyard.url}/mcp/servers/suite`, "");
  const failures = new Map();
  try {
    await toolyard.settled();
    await forEachConcurrently([...SCENARIOS, CONTRARY], 2, async (scenario) => {
      const { code, stdout } = await runServerScenario(shim.url, scenario);
      if (code !== 0 || !/Passed: [1-9]/.test(stdout)) failures.set(scenario, stdout);
    });
  } finally {
    await shim.close();
    await toolyard.stop("SIGKILL");
    await home.remove();
  }
  const isContrary = failures.delete(CONTRARY);
  console.log(`${name}: ${SCENARIOS.length - failures.size}/${SCENARIOS.length}`);
  for (const [scenario, output] of failures) console.log(`  ${scenario}: ${output}`);
  if (!isContrary) console.log(`  ${CONTRARY}: it passes, so a client with no tasks was refused.`);
  return isContrary && failures.size === 0;
}
