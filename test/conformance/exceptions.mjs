/**
 * The scenarios that cannot pass between a client and a server of these eras. Each must fail there, so that
 * the runner reports an exception that is no longer needed.
 */
export const EXCEPTIONS = [
  {
    scenario: "input-required-result-basic-elicitation",
    clientEra: "modern",
    serverEra: "legacy",
    reason: "It expects a question under a given key, and a legacy server's questions have no keys.",
  },
  {
    scenario: "input-required-result-multiple-input-requests",
    clientEra: "modern",
    serverEra: "legacy",
    reason: "It expects several questions in one round, and a legacy server asks them one by one.",
  },
];
