import { Failure, isExpected, isFailure, toErrorObject } from "@toolyard/base";
import { withStoreFailure } from "@toolyard/store";
import type { Logger } from "@toolyard/telemetry";
import type { Outcome } from "../../messages.ts";
import { failedResult } from "../../tool-results.ts";

/**
 * Turns an error into an MCP response. A tool that could not be run is reported as a failed result, because
 * clients show results to the model, which can then act on the reason.
 */
export function failedOutcome(method: string, thrown: unknown, log: Logger, requestId: string): Outcome {
  const error = withStoreFailure(thrown);
  if (!isExpected(error)) log.error({ err: error, method, requestId }, "a request failed unexpectedly");
  if (method !== "tools/call" || !(error instanceof Failure) || isFailure(error, "invalid", "not_found")) {
    return { error: toErrorObject(error) };
  }
  return { result: failedResult(error) };
}
