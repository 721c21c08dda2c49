import { EXCEPTIONS } from "./exceptions.mjs";
import { REVISIONS, scoredScenarios } from "./suite.mjs";

/** The modern suite has these scenarios but does not score them. Toolyard must pass them too. */
const HEADER_SCENARIOS = ["http-header-validation", "http-custom-header-server-validation"];

/** The legacy suite does not score this scenario, and only warns. Each of its checks must succeed. */
const POLLING_SCENARIO = "server-sse-polling";
const POLLING_CHECKS = ["server-sse-priming-event", "server-sse-retry-field", "server-sse-disconnect-resume"];

function pollingProblemsOf(checks) {
  const made = checks.get(POLLING_SCENARIO) ?? [];
  const unmet = POLLING_CHECKS.filter(
    (id) => !made.some((check) => check.id === id && check.status === "SUCCESS"),
  );
  return [...failuresOf(checks, POLLING_SCENARIO), ...unmet.map((id) => `${id} did not succeed`)].map(
    (message) => ({ scenario: POLLING_SCENARIO, message }),
  );
}

function failuresOf(checks, scenario) {
  const made = checks.get(scenario) ?? [];
  if (!made.some(({ status }) => status === "SUCCESS" || status === "FAILURE"))
    return ["nothing was checked"];
  return made.filter(({ status }) => status === "FAILURE").map((check) => check.errorMessage ?? check.id);
}

/**
 * Gives a pairing's `score` as text, and its `problems`: the results that are not the expected ones.
 * `directChecks` are those of the same server without Toolyard, if the pairing is compared with them.
 */
export function scorePairing({ clientEra, serverEra }, checks, directChecks) {
  const scored = scoredScenarios(REVISIONS[clientEra], "server");
  const unscored = clientEra === "modern" ? HEADER_SCENARIOS : [];
  function scoreOf(made) {
    const passed = (scenarios) =>
      `${scenarios.filter((scenario) => failuresOf(made, scenario).length === 0).length}/${scenarios.length}`;
    return `${passed(scored)}${unscored.length > 0 ? `, headers ${passed(unscored)}` : ""}`;
  }

  const exceptions = EXCEPTIONS.filter((one) => one.clientEra === clientEra && one.serverEra === serverEra);
  function problemsOf(scenario) {
    const failures = failuresOf(checks, scenario);
    // The fixture must pass directly too, or equal scores would show nothing.
    if (directChecks && scored.includes(scenario))
      failures.push(...failuresOf(directChecks, scenario).map((failure) => `directly: ${failure}`));
    const exception = exceptions.find((one) => one.scenario === scenario);
    if (!exception) return failures;
    return failures.length > 0 ? [] : [`it passes, but exceptions.mjs says: ${exception.reason}`];
  }

  const pollingProblems = clientEra === "legacy" ? pollingProblemsOf(checks) : [];
  const polling = clientEra === "legacy" ? `, polling ${pollingProblems.length === 0 ? 1 : 0}/1` : "";
  return {
    score: scoreOf(checks) + (directChecks ? ` (directly ${scoreOf(directChecks)})` : "") + polling,
    problems: [...scored, ...unscored]
      .flatMap((scenario) => problemsOf(scenario).map((message) => ({ scenario, message })))
      .concat(pollingProblems),
  };
}
