const UNEXPECTED_OUTCOMES = ["timeout", "unavailable", "outcome_unknown", "interrupted", "server_error"];

/** The log level of a call: info if it failed through no fault of the caller's, and otherwise debug. */
export function levelOf(outcome: string): "info" | "debug" {
  return UNEXPECTED_OUTCOMES.includes(outcome) ? "info" : "debug";
}
