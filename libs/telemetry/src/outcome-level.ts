/** A call is worth a line in the usual log if it went wrong through no fault of its caller's. */
export function levelOf(outcome: string): "info" | "debug" {
  return ["timeout", "unavailable", "outcome_unknown", "interrupted", "server_error"].includes(outcome)
    ? "info"
    : "debug";
}
