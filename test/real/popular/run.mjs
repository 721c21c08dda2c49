import { IS_IN_NAMESPACE, raiseLoopback, runAgainInNamespace } from "../../support/namespace.mjs";
import { setup } from "../set-up.mjs";
import { install, PATH } from "./cache.mjs";
import { compareServer } from "./compare.mjs";
import { startMock } from "./mock.mjs";
import { popularServers } from "./servers.mjs";
import { createProject, whileServing } from "./workbench.mjs";

// Usage: npm run compare -- [names of servers]
// The servers could call their makers, so they run in a network namespace that has only loopback.

const AT_A_TIME = 3;
/** Desktop Commander names the shell in a description, so every run is given the same one. */
const OPTIONS = { modes: ["embedded", "redis"], env: { PATH, SHELL: "/bin/sh" } };

/** Prints the server's result, and says whether it matched. */
async function report(server) {
  try {
    const { direct, differences } = await whileServing(server, OPTIONS.env, (ready) =>
      compareServer(ready, OPTIONS),
    );
    const counts = ["tools", "prompts", "resources", "resourceTemplates"].map(
      (key) => `${direct[key].length} ${key}`,
    );
    const verdict = differences.length === 0 ? "same   " : "DIFFERS";
    console.log([`${verdict} ${server.name} (${counts.join(", ")})`, ...differences].join("\n    "));
    return differences.length === 0;
  } catch (error) {
    console.log(`FAILED  ${server.name}: ${error.message}`);
    return false;
  }
}

async function compareAll(names) {
  const [mock, project] = [await startMock(), createProject()];
  const all = popularServers({ mock: mock.url, folder: project.dir });
  const waiting = all.filter(({ name }) => names.length === 0 || names.includes(name));
  const results = [];
  async function work() {
    while (waiting.length > 0) results.push(await report(waiting.shift()));
  }
  await Promise.all(Array.from({ length: AT_A_TIME }, work));
  await Promise.all([mock.close(), project.remove()]);
  const failed = results.filter((matched) => !matched).length;
  console.log(`${results.length - failed} passed, ${failed} failed`);
  process.exit(failed > 0 || results.length === 0 ? 1 : 0);
}

if (IS_IN_NAMESPACE) {
  await raiseLoopback();
  await compareAll(process.argv.slice(2));
} else {
  // A container's port could not be reached from the namespace.
  process.env.TOOLYARD_TEST_REDIS = "process";
  setup();
  install();
  runAgainInNamespace();
}
