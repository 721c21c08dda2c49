/** The log level of a call: info if it failed through no fault of the caller's, and otherwise debug. */
export function levelOf(outcome: string): "info" | "debug" {
  return ["timeout", "unavailable", "outcome_unknown", "interrupted", "server_error"].includes(outcome)
    ? "info"
    : "debug";
}
