import { Failure } from "@toolyard/base";

/** A failure whose message is fit for the user: it says what is wrong and what to do. */
export class StoreError extends Error {
  override readonly name = "StoreError";
}

/** Turns a store's outage into a `Failure` that the caller is shown. Any other error is returned as it is. */
export function withStoreFailure(error: unknown): unknown {
  return error instanceof StoreError ? new Failure("unavailable", error.message) : error;
}

export function hasCode(error: unknown, code: string): boolean {
  return error instanceof Error && "code" in error && error.code === code;
}

interface Log {
  warn(message: string): void;
  error(fields: object, message: string): void;
}

/** An `onError` for background work. It logs an outage as a warning, and any other error with its stack. */
export function reportTo(log: Log): (error: unknown) => void {
  return (err) =>
    err instanceof StoreError ? log.warn(err.message) : log.error({ err }, "background work failed");
}
