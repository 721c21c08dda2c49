import {
  type ErrorObject,
  Failure,
  type JsonObject,
  RateLimited,
  RpcError,
  sizeOf,
  stringOf,
} from "@toolyard/base";
import { type Call, SUBSCRIBE } from "../../core/calls/call.ts";
import { failed, type Outcome } from "../../core/calls/outcome.ts";
import { consultWebhooks } from "./consult-webhooks.ts";
import { type Hold, holdsFor } from "./findings.ts";
import { type Filtering, type Inspection, inspect } from "./inspect.ts";
import { FilterFailure, requireNoneDenied, withheld } from "./refusal.ts";

/** Clients send these as a person types or browses, so nobody could decide in time. */
const NEVER_HELD = ["completion/complete", "resources/list"];

export interface ResultApprovals {
  /** Resolves once a person has released the result, of which they are shown `preview`. It rejects if nobody does. */
  holdResult(call: Call, hold: Hold, preview: JsonObject): Promise<void>;
}

/** Filters a result or an error on its way to the caller. */
export async function filterOutcome(
  filtering: Filtering,
  approvals: ResultApprovals,
  outcome: Outcome,
): Promise<Outcome> {
  if (outcome.type === "needs_approval") return outcome;
  try {
    if (outcome.type !== "result") return { ...outcome, error: await filterError(filtering, outcome.error) };
    return { type: "result", result: await filterResult(filtering, approvals, outcome.result) };
  } catch (error) {
    // No error passes as it is: a job would be run again after one that says that the gateway is busy.
    return failed(withheld(error));
  }
}

async function filterResult(
  filtering: Filtering,
  approvals: ResultApprovals,
  result: JsonObject,
): Promise<JsonObject> {
  const { call } = filtering;
  async function inspectResult(message: JsonObject): Promise<Inspection> {
    const inspection = await inspect(filtering, "result", message);
    requireNoneDenied(inspection.findings, "result");
    return inspection;
  }
  const first = await inspectResult(result);
  const rewritten = await consultWebhooks(filtering, "result", first.masked);
  const { findings, masked, redacted } = rewritten === first.masked ? first : await inspectResult(rewritten);
  if (NEVER_HELD.includes(call.method)) return redacted;
  const holds = holdsFor(findings, "result").filter(
    ({ approvalKey }) => !(call.isRunningHere && call.releasedKeys?.has(approvalKey)),
  );
  // The result stays in memory for as long as the approvers take.
  if (holds.length > 0) call.caller.memory?.keepResult(sizeOf(masked));
  for (const hold of holds) {
    await approvals.holdResult(call, hold, redacted);
    call.releasedKeys?.add(hold.approvalKey);
  }
  return masked;
}

async function filterError(filtering: Filtering, error: unknown): Promise<unknown> {
  if (error instanceof Failure) return filterFailure(filtering, error);
  const { deadline, job, method } = filtering.call;
  // Until a call has its deadline, no server has seen it, and an error is the gateway's own.
  const isFromServer = deadline !== undefined || job?.step === "rejoin" || method === SUBSCRIBE;
  if (!(error instanceof RpcError && isFromServer)) return error;
  const mask = async (message: JsonObject): Promise<JsonObject> =>
    (await inspect(filtering, "error", message)).masked;
  const first = await mask({ ...error.error });
  const rewritten = await consultWebhooks(filtering, "error", first);
  const { code, message, data } = rewritten === first ? first : await mask(rewritten);
  // Masking keeps each field's type, and a webhook's error has been parsed.
  return new RpcError({ code, message, data } as ErrorObject, error.retryAfterSeconds);
}

/** A failure can quote a server's last words. It keeps its kind, which says whether the call ran. */
async function filterFailure(filtering: Filtering, failure: Failure): Promise<Failure> {
  if (failure instanceof FilterFailure || failure instanceof RateLimited) return failure;
  const message = await inspect(filtering, "error", { message: failure.message }).then(
    ({ masked }) => stringOf(masked.message),
    (error) => `The call failed (${failure.kind}). The reason is withheld, because ${error.message}.`,
  );
  return message === failure.message
    ? failure
    : new Failure(failure.kind, message, failure.retryAfterSeconds);
}
