import { bounded, isObject, type JsonObject, stringOf } from "@toolyard/base";
import type { AuditedFinding } from "../../core/calls/audited-findings.ts";
import { describeCall } from "../../core/calls/describe-call.ts";
import { FilterError } from "./filter-error.ts";
import { recordFindings } from "./findings.ts";
import { type Filtering, inspect } from "./inspect.ts";
import { Denial } from "./refusal.ts";
import { type Answer, webhookFailed } from "./webhooks.ts";

const MAX_REASON_LENGTH = 500;
/** A rewritten result must keep the list that its client expects. */
const RESULT_LISTS = ["content", "contents", "messages", "resources"];

type Place = "arguments" | "result" | "error";

/**
 * Asks each webhook in turn about a call's params, its result or its server's error. Resolves with the message
 * as the last one left it, which is the same object if none rewrote it.
 */
export async function consultWebhooks(
  filtering: Filtering,
  place: Place,
  given: JsonObject,
): Promise<JsonObject> {
  const { call, policy, webhooks } = filtering;
  let message = given;
  for (const name of webhooks.select(policy.webhooks, place === "arguments" ? "calls" : "results")) {
    const record = (action: AuditedFinding["action"]): void =>
      recordFindings(call, place, [{ filter: "webhook", rule: name, action, count: 1 }]);
    try {
      const answer = await webhooks.ask(name, eventOf(filtering, place, message), call.caller.signal);
      if (answer.action === "allow") continue;
      if (answer.action === "rewrite") message = rewritten(name, place, message, answer);
      record(answer.action);
      if (answer.action === "deny") throw await denial(filtering, name, answer.reason);
    } catch (error) {
      if (error instanceof FilterError) record("fail");
      throw error;
    }
  }
  return message;
}

function eventOf({ call }: Filtering, place: Place, message: JsonObject): JsonObject {
  const { principal, method, caller, job, script, target } = call;
  const { server, subject } = describeCall(call);
  const data = {
    user: principal.name,
    method,
    server,
    subject,
    requestId: caller.requestId,
    job: job?.id,
    script,
    ...(place === "arguments" ? { params: message } : { params: target?.params, [place]: message }),
  };
  const type = place === "arguments" ? "filter.call" : "filter.result";
  return { type, timestamp: new Date().toISOString(), data };
}

function rewritten(
  name: string,
  place: Place,
  message: JsonObject,
  answer: Answer & { action: "rewrite" },
): JsonObject {
  const value = answer[place];
  if (place === "arguments" && value) return { ...message, arguments: value };
  if (!isObject(value)) throw webhookFailed(name, `its rewrite has no "${place}"`);
  const lost = RESULT_LISTS.find((list) => Array.isArray(message[list]) && !Array.isArray(value[list]));
  if (lost) throw webhookFailed(name, `its rewrite has no list "${lost}"`);
  return value;
}

/** The reason goes to the caller and the audit log, and may quote what the webhook was shown. */
async function denial(filtering: Filtering, name: string, given = ""): Promise<Denial> {
  const { masked } = await inspect(filtering, "error", { reason: given });
  const reason = bounded(stringOf(masked.reason), MAX_REASON_LENGTH).replace(/\.$/, "");
  return new Denial(`the filter "${name}" denied it${reason && `: ${reason}`}`);
}
