import { Failure, RawJson, RpcError, unmarkJson } from "@toolyard/base";
import { maskText, maskValue } from "@toolyard/config";
import { withStoreFailure } from "@toolyard/store";
import { hasFilters } from "../identity/profiles.ts";
import type { Call } from "./call.ts";
import type { Outcome } from "./outcome.ts";

/** The arguments that may be recorded. Under a profile with filters, only those that the filters have read. */
export function recordableArguments({ view, params, redactedArguments }: Call): unknown {
  if (redactedArguments !== undefined) return redactedArguments;
  return view.profiles.some(hasFilters) ? "(not filtered, so not recorded)" : params.arguments;
}

/** A call's arguments as bounded JSON, with the caller's secrets and whatever looks like one masked. */
export function argumentsText(args: unknown, secrets: string[]): string {
  if (args instanceof RawJson && !args.canExpand) return `(${args.bytes.length} bytes)`;
  return unmarkJson(maskValue(args ?? {}, secrets));
}

/**
 * Why a call gave no result, in words that are safe to keep. A server's own error may quote the arguments, so its
 * text is kept only where they are.
 */
export function failureReasonOf(
  outcome: Outcome,
  secrets: string[],
  recordsArguments: boolean,
): string | undefined {
  if (!("error" in outcome)) return undefined;
  const error = withStoreFailure(outcome.error);
  if (error instanceof Failure) return maskText(error.message, secrets);
  if (!(error instanceof RpcError)) return "Something went wrong in the gateway. Its log has the details.";
  const answer = `The server answered with JSON-RPC error ${error.error.code}`;
  return recordsArguments ? `${answer}: ${maskText(error.message, secrets)}` : `${answer}.`;
}
