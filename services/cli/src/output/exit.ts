export const ExitCode = { done: 0, failed: 1, usage: 2, signInNeeded: 3 } as const;

/** The exit code for a failure with this problem code. */
export function exitCodeFor(code: unknown): number {
  return code === "sign_in_needed" ? ExitCode.signInNeeded : ExitCode.failed;
}

/** The command was typed wrongly, as opposed to having been tried and failed. */
export class UsageError extends Error {}

/** After cleaning up, the process kills itself with this signal, so that a shell loop around it stops too. */
export class Interrupted extends Error {
  readonly signal: NodeJS.Signals;

  constructor(signal: NodeJS.Signals) {
    super(`Interrupted by ${signal}.`);
    this.signal = signal;
  }
}

export const STOP_SIGNALS = ["SIGINT", "SIGTERM", "SIGHUP"] as const;
