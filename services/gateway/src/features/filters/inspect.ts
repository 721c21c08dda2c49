import type { JsonObject } from "@toolyard/base";
import type { AuditedFinding } from "../../core/calls/audited-findings.ts";
import type { Call } from "../../core/calls/call.ts";
import { type Finding, recordFindings } from "./findings.ts";
import { MessageTexts } from "./message-texts.ts";
import type { Policy } from "./policy.ts";
import type { Scanner } from "./scanner.ts";
import type { FilterWebhooks } from "./webhooks.ts";

/** What filtering one call takes. */
export interface Filtering {
  call: Call;
  policy: Policy;
  scanner: Pick<Scanner, "scan">;
  webhooks: FilterWebhooks;
}

export interface Inspection {
  findings: Finding[];
  /** The message with what the profiles mask replaced. It is the same object if that is nothing. */
  masked: JsonObject;
  /** The message with everything that was found replaced, for the audit log and for approvers. */
  redacted: JsonObject;
}

/** Scans a message, and notes the findings for the audit log. */
export async function inspect(
  { call, policy, scanner }: Filtering,
  place: AuditedFinding["in"],
  message: JsonObject,
): Promise<Inspection> {
  const clean = { findings: [], masked: message, redacted: message };
  if (policy.detectors.length === 0) return clean;
  const parts = new MessageTexts(message);
  const { texts } = parts;
  if (texts.length === 0) return clean;
  // An error or a message on the way cannot be held or refused by itself, so whatever is found in it is masked.
  const onlyMasks = place === "error" || place === "message";
  const detectors = policy.detectors.map(({ pattern, masks }) => ({ pattern, masks: masks || onlyMasks }));
  const report = await scanner.scan(call.principal.person, { texts, detectors });
  const findings = report.tallies.flatMap(({ detector, rule, count }) => {
    const { pattern, demands = [] } = policy.detectors[detector] ?? {};
    const filter = pattern ? "pattern" : "secrets";
    return demands.map(
      (demand): Finding => ({ ...demand, action: onlyMasks ? "mask" : demand.action, filter, rule, count }),
    );
  });
  recordFindings(call, place, findings);
  const masked = await parts.with(report.masked);
  return {
    findings,
    masked,
    redacted: report.redacted === report.masked ? masked : await parts.with(report.redacted),
  };
}
