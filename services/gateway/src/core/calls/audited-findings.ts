import type { JsonObject } from "@toolyard/base";
import type { FilterAction } from "@toolyard/config";

/** An entry of `filters` in the details of a call's audit event. It never holds what was found. */
export interface AuditedFinding {
  in: "arguments" | "result" | "error" | "message";
  filter: "secrets" | "pattern" | "webhook";
  /** The name of secretlint's rule, of the pattern or of the webhook. */
  rule: string;
  action: FilterAction | "rewrite" | "fail";
  count: number;
}

const VERBS = { mask: "masked", prompt: "held", deny: "refused", rewrite: "rewrote", fail: "failed on" };

export function findingsIn(details: JsonObject | undefined): AuditedFinding[] | undefined {
  // In a change to a profile, `filters` is that profile's section, which is never a list.
  return Array.isArray(details?.filters) ? details.filters : undefined;
}

/** Such as "masked github (2) in the result". */
export function findingText({ in: place, filter, rule, action, count }: AuditedFinding): string {
  if (filter === "webhook") return `webhook ${rule} ${VERBS[action]} the ${place}`;
  return `${VERBS[action]} ${rule} (${count}) in the ${place}`;
}
