import { Failure } from "@toolyard/base";
import { withStoreFailure } from "@toolyard/store";
import { FilterError } from "./filter-error.ts";
import { describeFindings, type Finding } from "./findings.ts";

/** A filter has decided against a call or a result. The message completes "…, because". */
export class Denial extends Error {}

/** Its message is the filters' own, and needs no scan. */
export class FilterFailure extends Failure {}

export function requireNoneDenied(findings: Finding[], place: "arguments" | "result"): void {
  const denied = findings.filter(({ action }) => action === "deny");
  if (denied[0])
    throw new Denial(`profile "${denied[0].profile}" denies ${describeFindings(denied)} in the ${place}`);
}

/** The error for a call that its filters have stopped. */
export function notRun(error: unknown): unknown {
  if (!(error instanceof Denial || error instanceof FilterError)) return error;
  const kind = error instanceof FilterError ? error.kind : "forbidden";
  return new FilterFailure(kind, `Nothing was run, because ${error.message}.`);
}

/** The error for a result that is not passed on. Its kind says that the tool ran. */
export function withheld(error: unknown): Failure {
  const isKnown = error instanceof Denial || error instanceof FilterError;
  const because = isKnown ? `, because ${error.message}.` : `. ${explanationOf(error)}`;
  return new FilterFailure("result_dropped", `The call ran, but its result was withheld${because}`);
}

/** Any other error's message could quote the result. */
function explanationOf(given: unknown): string {
  const error = withStoreFailure(given);
  if (error instanceof Failure) return error.message;
  return `Filtering was cut short${error instanceof Error ? ` (${error.name})` : ""}.`;
}
