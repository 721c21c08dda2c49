import { hash } from "node:crypto";
import type { Approvers } from "@toolyard/config";
import { type AuditedFinding, findingsIn } from "../../core/calls/audited-findings.ts";
import type { Call } from "../../core/calls/call.ts";

const MAX_RECORDED = 50;
const MAX_NAMED = 5;

/** Matches of one rule, and what one profile does with them. */
export interface Finding extends Omit<AuditedFinding, "in"> {
  profile: string;
  approvers?: Approvers;
}

/** An approval that findings call for. */
export interface Hold {
  approvalKey: string;
  approvers?: Approvers;
  why: string;
}

/** Profiles with the same filter, and a second scan of the same text, give one entry. */
export function recordFindings(
  call: Call,
  place: AuditedFinding["in"],
  findings: Array<Omit<AuditedFinding, "in">>,
): void {
  if (findings.length === 0) return;
  const recorded = findingsIn(call.auditDetails) ?? [];
  for (const { filter, rule, action, count } of findings) {
    const same = recorded.find(
      (one) => one.in === place && one.filter === filter && one.rule === rule && one.action === action,
    );
    if (same) same.count = Math.max(same.count, count);
    else if (recorded.length < MAX_RECORDED) recorded.push({ in: place, filter, rule, action, count });
  }
  call.auditDetails = { ...call.auditDetails, filters: recorded };
}

/** Such as `a credential (github) and a match of the pattern "iban"`. */
export function describeFindings(findings: Finding[]): string {
  const names = findings.map(({ filter, rule }) =>
    filter === "secrets" ? `a credential (${rule})` : `a match of the pattern "${rule}"`,
  );
  return new Intl.ListFormat("en").format([...new Set(names)].slice(0, MAX_NAMED));
}

/** Each set of approvers gives an approval of its own, as they do for a profile's rules. */
export function holdsFor(findings: Finding[], place: "arguments" | "result"): Hold[] {
  const groups = new Map<string, Finding[]>();
  for (const finding of findings.filter(({ action }) => action === "prompt")) {
    const key = `filter:${hash("sha256", JSON.stringify(finding.approvers ?? null), "base64url")}`;
    groups.set(key, [...(groups.get(key) ?? []), finding]);
  }
  return [...groups].map(([approvalKey, group]) => ({
    approvalKey,
    approvers: group[0]?.approvers,
    why: `a filter found ${describeFindings(group)} in the ${place}`,
  }));
}
