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
  ...readFileSync(join(ROOT, "docs/reference/protocol.md"), "utf8")
    .split("## Conformance")[1]
    .matchAll(/^\| `([a-z-]+)` +\|/gm),
].map(([, scenario]) => scenario);

const CHOICES = {
  mode: Object.keys(START),
  client: Object.keys(REVISIONS),
  era: [...Object.keys(REVISIONS), "both"],
  transport: ["stdio", "http"],
  route: Object.keys(ROUTES),
};
const runs = Object.entries(CHOICES).reduce(
  (partial, [key, values]) => partial.flatMap((run) => values.map((value) => ({ ...run, [key]: value }))),
  [{}],
);
for (const run of runs) {
  const era = run.era === "both" ? "dual-era" : run.era;
  run.name = `${run.mode}, ${REVISIONS[run.client]} suite, ${era} ${run.transport} server, ${run.route}`;
}
for (const revision of Object.values(REVISIONS))
  runs.push({ name: `embedded, ${revision} suite, client auth`, revision });

async function checksOf({ mode, client, era, transport, route }) {
  const upstream = await startOffer(OFFER, { era, transport, argument: era });
  // Some checks allow 500 ms, too little to start a process. They also leave questions unanswered,
  // after which a shared legacy process's next question could be either call's.
  const isolations =
    transport === "http" ? { legacy: "fresh", modern: "fresh" } : { legacy: "session", modern: "shared" };
  // A server with both eras is scored as a user would add it, with no isolation.
  const isolation = isolations[era];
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

const directChecks = {};

/** The suite speaks only HTTP, so a stdio run too is compared with the same server on HTTP. */
async function directChecksOf(client) {
  const upstream = await startOffer(OFFER, { era: "both", transport: "http", argument: "both" });
  return runSuite(upstream.entry.url, REVISIONS[client]).finally(upstream.close);
}

function faultsOf(checks, scenario) {
  const made = checks.get(scenario) ?? [];
  if (!made.some(({ status }) => status === "SUCCESS" || status === "FAILURE"))
    return ["nothing was checked"];
  return made.filter(({ status }) => status === "FAILURE").map((check) => check.errorMessage ?? check.id);
}

/** Prints the run's score, and says whether it is as it should be. */
function judge({ name, client, era }, checks, direct) {
  const scored = scoredScenarios(REVISIONS[client], "server");
  const extra = client === "modern" ? HEADER_SCENARIOS : [];
  const scoreOf = (made) => {
    const share = (scenarios) =>
      `${scenarios.filter((scenario) => faultsOf(made, scenario).length === 0).length}/${scenarios.length}`;
    return `${share(scored)}${extra.length > 0 ? `, headers ${share(extra)}` : ""}`;
  };
  console.log(`${name}: ${scoreOf(checks)}${direct ? ` (directly ${scoreOf(direct)})` : ""}`);

  const excused = client === "modern" && era === "legacy" ? EXCUSED : [];
  const surprises = [...scored, ...extra].flatMap((scenario) => {
    const faults = faultsOf(checks, scenario);
    // The fixture must pass directly too, or equal scores would show nothing.
    if (direct && scored.includes(scenario))
      faults.push(...faultsOf(direct, scenario).map((fault) => `directly: ${fault}`));
    if (!excused.includes(scenario)) return faults.map((fault) => `${scenario}: ${fault}`);
    return faults.length === 0
      ? [`${scenario} passes, but docs/reference/protocol.md says that it cannot`]
      : [];
  });
  for (const surprise of surprises) console.log(`  ${surprise}`);
  return surprises.length === 0;
}

const chosen = runs.filter(({ name }) => process.argv.slice(2).every((word) => name.includes(word)));
if (chosen.length === 0) throw new Error("No run has those words in its name.");
if (chosen.some(({ mode }) => mode === "redis")) await requireRedis();
for (const run of chosen) {
  if (run.era === "both") directChecks[run.client] ??= await directChecksOf(run.client);
  const direct = run.era === "both" ? directChecks[run.client] : undefined;
  const passes = run.revision
    ? await checkAuth(run.name, run.revision)
    : judge(run, await checksOf(run), direct);
  if (!passes) process.exitCode = 1;
}
// The legacy HTTP server runs in this process, and waits a minute for each question that was left unanswered.
process.exit();
