import { StoreError } from "@toolyard/store";

export const ErrorCode = {
  parse: -32700,
  invalidRequest: -32600,
  methodNotFound: -32601,
  invalidParams: -32602,
  internal: -32603,
  headerMismatch: -32020,
  missingCapability: -32021,
  unsupportedVersion: -32022,
  /** Legacy only. */
  resourceNotFound: -32002,
  /** Legacy only. */
  urlElicitationRequired: -32042,
} as const;

export interface ErrorObject {
  code: number;
  message: string;
  data?: unknown;
}

/** A JSON-RPC error: a peer's, passed on as it is, or one that the specification prescribes. */
export class RpcError extends Error {
  readonly error: ErrorObject;

  constructor(error: ErrorObject) {
    // The message is a peer's, and is passed on even when it is not the string that it should be.
    super(typeof error.message === "string" ? error.message : `JSON-RPC error ${error.code}`);
    this.error = error;
  }
}

const HTTP_STATUS = {
  invalid: 400,
  unauthenticated: 401,
  forbidden: 403,
  /** The caller must first sign in to the server, or set a secret of their own for it. */
  sign_in_needed: 403,
  secret_needed: 403,
  not_found: 404,
  conflict: 409,
  /** The connection that was kept for the caller ended, and its state with it. */
  state_lost: 410,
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
} as const;

export type FailureKind = keyof typeof HTTP_STATUS;

/** Something that Toolyard could not do. The message is written for the caller. */
export class Failure extends Error {
  readonly kind: FailureKind;

  constructor(kind: FailureKind, message: string) {
    super(message);
    this.kind = kind;
  }

  get status(): (typeof HTTP_STATUS)[FailureKind] {
    return HTTP_STATUS[this.kind];
  }
}

export class RateLimited extends Failure {
  readonly retryAfterSeconds: number;

  constructor(message: string, retryAfterSeconds: number) {
    super("rate_limited", message);
    this.retryAfterSeconds = retryAfterSeconds;
  }
}

export function isFailure(error: unknown, ...kinds: FailureKind[]): boolean {
  return error instanceof Failure && kinds.includes(error.kind);
}

/** Whether the error is one that callers are meant to see, as opposed to a fault of ours. */
export function isExpected(error: unknown): error is Failure | RpcError {
  return error instanceof Failure || error instanceof RpcError;
}

/** A store that cannot be used is no fault of ours, and its message is fit for the caller. */
export function withStoreFailure(error: unknown): unknown {
  return error instanceof StoreError ? new Failure("unavailable", error.message) : error;
}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}

export function methodNotFound(method: string): RpcError {
  return new RpcError({ code: ErrorCode.methodNotFound, message: `Method not found: ${method}` });
}

export function toErrorObject(error: unknown): ErrorObject {
  if (error instanceof RpcError) return error.error;
  if (!(error instanceof Failure)) return { code: ErrorCode.internal, message: "Internal error" };
  const code = isFailure(error, "invalid", "not_found") ? ErrorCode.invalidParams : ErrorCode.internal;
  return { code, message: error.message, data: { failure: error.kind } };
}

/** An error on its way to another process. */
export type PackedError = { kind: FailureKind; message: string } | { error: ErrorObject };

export function packError(error: unknown): PackedError {
  if (error instanceof Failure) return { kind: error.kind, message: error.message };
  return { error: toErrorObject(error) };
}

export function unpackError(packed: PackedError): Failure | RpcError {
  if ("error" in packed) return new RpcError(packed.error);
  // A process of a later version may know more kinds.
  return new Failure(
    Object.hasOwn(HTTP_STATUS, packed.kind) ? packed.kind : "outcome_unknown",
    packed.message,
  );
}

/** A call is worth a line in the usual log if it went wrong through no fault of its caller's. */
export function levelOf(outcome: string): "info" | "debug" {
  return ["timeout", "unavailable", "outcome_unknown", "interrupted", "server_error"].includes(outcome)
    ? "info"
    : "debug";
}
