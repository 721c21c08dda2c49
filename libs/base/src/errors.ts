const HTTP_STATUS = {
  invalid: 400,
  unauthenticated: 401,
  forbidden: 403,
  /** The caller must first sign in to the server, or set a secret of their own for it. */
  sign_in_needed: 403,
  secret_needed: 403,
  not_found: 404,
  conflict: 409,
  /** The conversation's connection to the server has ended, and the server's state with it. */
  state_lost: 410,
  /** Someone else has changed it since the version that the request names. */
  precondition_failed: 412,
  too_large: 413,
  overloaded: 429,
  rate_limited: 429,
  cancelled: 499,
  /** The request was sent and no answer came. It is never sent again. */
  outcome_unknown: 502,
  /** The request was not sent, or was turned away before it ran. */
  unavailable: 503,
  /** Toolyard stopped while the request ran. */
  interrupted: 503,
  timeout: 504,
  /** The call ran, but there was no room for its result. */
  result_dropped: 507,
} as const;

export type FailureKind = keyof typeof HTTP_STATUS;

/** Something that Toolyard could not do. The message is written for the caller. */
export class Failure extends Error {
  readonly kind: FailureKind;
  /** How long the caller should wait before trying again, if that is known. */
  readonly retryAfterSeconds: number | undefined;

  constructor(kind: FailureKind, message: string, retryAfterSeconds?: number) {
    super(message);
    this.kind = kind;
    this.retryAfterSeconds = retryAfterSeconds;
  }

  get status(): (typeof HTTP_STATUS)[FailureKind] {
    return HTTP_STATUS[this.kind];
  }
}

export class RateLimited extends Failure {
  constructor(message: string, retryAfterSeconds: number) {
    super("rate_limited", message, retryAfterSeconds);
  }
}

export function isFailureKind(kind: string): kind is FailureKind {
  return Object.hasOwn(HTTP_STATUS, kind);
}

export function isFailure(error: unknown, ...kinds: FailureKind[]): boolean {
  return error instanceof Failure && kinds.includes(error.kind);
}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}
