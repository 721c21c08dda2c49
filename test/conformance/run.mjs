import { readFileSync } from "node:fs";
import { join } from "node:path";
import { startOffer } from "../fixtures/either-era/start.mjs";
import { createHome, ROOT } from "../support/home.mjs";
import { START } from "../support/modes.mjs";
import { requireRedis } from "../support/set-up.mjs";
import { checkAuth } from "./auth.mjs";
import { startShim } from "./shim.mjs";
import { runSuite, scoredScenarios } from "./suite.mjs";

// Usage: npm run conformance -- [words], where each word must be in the name of a run.

const OFFER = new URL("offer.mjs", import.meta.url).href;
const REVISIONS = { legacy: "2025-11-25", modern: "2026-07-28" };
const HEADER_SCENARIOS = ["http-header-validation", "http-custom-header-server-validation"];
const ROUTES = { "/mcp": "suite__", "/mcp/servers/suite": "" };

/** What cannot hold between a modern client and a legacy server. The docs give each one's reason. */
const EXCUSED = [
  ...readFileSync(join(ROOT, "docs/protocol.md"), "utf8")
    .split("## Conformance")[1]
    .matchAll(/^\| `([a-z-]+)` +\|/gm),
].map(([, scenario]) => scenario);

const CHOICES = {
  mode: Object.keys(START),
  client: Object.keys(REVISIONS),
  era: Object.keys(REVISIONS),
  transport: ["stdio", "http"],
  route: Object.keys(ROUTES),
};
const runs = Object.entries(CHOICES).reduce(
  (partial, [key, values]) => partial.flatMap((run) => values.map((value) => ({ ...run, [key]: value }))),
  [{}],
);
for (const run of runs) {
  run.name = `${run.mode}, ${REVISIONS[run.client]} suite, ${run.era} ${run.transport} server, ${run.route}`;
}
for (const revision of Object.values(REVISIONS))
  runs.push({ name: `embedded, ${revision} suite, client auth`, revision });

async function checksOf({ mode, client, era, transport, route }) {
  const upstream = await startOffer(OFFER, { era, transport });
  // Some checks allow 500 ms, too little to start a process. They also leave questions unanswered,
  // after which a shared legacy process's next question could be either call's.
  const isolation = transport === "http" ? "fresh" : { legacy: "session", modern: "shared" }[era];
  const home = createHome({
    servers: { suite: { ...upstream.entry, isolation, sampling: true, roots: true } },
    // The suite looks for its tools in the list.
    settings: { tool_discovery: { mode: "eager" } },
  });
  const toolyard = await START[mode](home);
  const shim = await startShim(toolyard.url + route, ROUTES[route]);
  try {
    await toolyard.settled();
    return await runSuite(shim.url, REVISIONS[client]);
  } finally {
    await shim.close();
    await toolyard.stop("SIGKILL");
    await upstream.close();
    await home.remove();
  }
}

/** Prints the run's score, and says whether it is as it should be. */
function judge({ name, client, era }, checks) {
  const faultsOf = (scenario) => {
    const made = checks.get(scenario) ?? [];
    if (!made.some(({ status }) => status === "SUCCESS" || status === "FAILURE"))
      return ["nothing was checked"];
    return made.filter(({ status }) => status === "FAILURE").map((check) => check.errorMessage ?? check.id);
  };
  const score = (scenarios) =>
    `${scenarios.filter((scenario) => faultsOf(scenario).length === 0).length}/${scenarios.length}`;
  const scored = scoredScenarios(REVISIONS[client], "server");
  const extra = client === "modern" ? HEADER_SCENARIOS : [];
  console.log(`${name}: ${score(scored)}${extra.length > 0 ? `, headers ${score(extra)}` : ""}`);

  const excused = client === "modern" && era === "legacy" ? EXCUSED : [];
  const surprises = [...scored, ...extra].flatMap((scenario) => {
    const faults = faultsOf(scenario);
    if (!excused.includes(scenario)) return faults.map((fault) => `${scenario}: ${fault}`);
    return faults.length === 0 ? [`${scenario} passes, but docs/protocol.md says that it cannot`] : [];
  });
  for (const surprise of surprises) console.log(`  ${surprise}`);
  return surprises.length === 0;
}

const chosen = runs.filter(({ name }) => process.argv.slice(2).every((word) => name.includes(word)));
if (chosen.length === 0) throw new Error("No run has those words in its name.");
if (chosen.some(({ mode }) => mode === "redis")) await requireRedis();
for (const run of chosen) {
  const passes = run.revision ? await checkAuth(run.name, run.revision) : judge(run, await checksOf(run));
  if (!passes) process.exitCode = 1;
}
// The legacy HTTP server runs in this process, and waits a minute for each question that was left unanswered.
process.exit();
