import { Failure, type FailureKind, isFailure, isFailureKind } from "./errors.ts";
import { bounded } from "./truncate.ts";

/** The error codes of JSON-RPC 2.0. */
export const JsonRpcCode = {
  parse: -32700,
  invalidRequest: -32600,
  methodNotFound: -32601,
  invalidParams: -32602,
  internal: -32603,
} as const;

export interface ErrorObject {
  code: number;
  message: string;
  data?: unknown;
}

/** A JSON-RPC error: a peer's, passed on as it is, or one that the specification prescribes. */
export class RpcError extends Error {
  readonly error: ErrorObject;
  /** From the `Retry-After` header that came with the error. */
  readonly retryAfterSeconds: number | undefined;

  constructor(error: ErrorObject, retryAfterSeconds?: number) {
    // The message is a peer's, and is passed on even when it is not the string that it should be.
    super(typeof error.message === "string" ? error.message : `JSON-RPC error ${error.code}`);
    this.error = error;
    this.retryAfterSeconds = retryAfterSeconds;
  }
}

/** Whether the error is one that callers are meant to see, as opposed to a fault of ours. */
export function isExpected(error: unknown): error is Failure | RpcError {
  return error instanceof Failure || error instanceof RpcError;
}

/** The seconds that an error asks its caller to wait, if it does. */
export function retryAfterOf(error: unknown): number | undefined {
  return isExpected(error) ? error.retryAfterSeconds : undefined;
}

export function methodNotFound(method: string): RpcError {
  return new RpcError({
    code: JsonRpcCode.methodNotFound,
    message: `Method not found: ${bounded(method, 200)}`,
  });
}

export function toErrorObject(error: unknown): ErrorObject {
  if (error instanceof RpcError) return error.error;
  if (!(error instanceof Failure)) return { code: JsonRpcCode.internal, message: "Internal error" };
  const code = isFailure(error, "invalid", "not_found") ? JsonRpcCode.invalidParams : JsonRpcCode.internal;
  const { kind: failure, message, retryAfterSeconds: retryAfter } = error;
  return { code, message, data: { failure, ...(retryAfter !== undefined && { retryAfter }) } };
}

/** An error on its way to another process. */
export type PackedError = ({ kind: FailureKind; message: string } | { error: ErrorObject }) & {
  retryAfter?: number;
};

export function packError(error: unknown): PackedError {
  const retryAfter = retryAfterOf(error);
  if (error instanceof Failure) return { kind: error.kind, message: error.message, retryAfter };
  return { error: toErrorObject(error), retryAfter };
}

export function unpackError(packed: PackedError): Failure | RpcError {
  if ("error" in packed) return new RpcError(packed.error, packed.retryAfter);
  // A process of a later version may know more kinds.
  return new Failure(
    isFailureKind(packed.kind) ? packed.kind : "outcome_unknown",
    packed.message,
    packed.retryAfter,
  );
}
