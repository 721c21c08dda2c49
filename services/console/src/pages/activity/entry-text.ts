import type { ShownAuditEntry } from "@toolyard/gateway/features/audit/routes.ts";
import { stringOf } from "../../api/json.ts";

/** What an outcome means, for an entry that has no reason of its own. */
const MEANINGS = new Map([
  [
    "tool_error",
    "The tool ran and reported an error. The log never keeps a result, so only its caller saw the text.",
  ],
  ["outcome_unknown", "The request was sent, and no answer was recorded. It may have had an effect."],
]);

export function actorOf({ user, tokenLabel }: ShownAuditEntry): string {
  return tokenLabel ? `${user} (${tokenLabel})` : user;
}

/** What was called or changed. A token is named by its owner and its label, and not by its id. */
export function subjectOf({ action, server, subject, subjectLabel, details }: ShownAuditEntry): string {
  if (!action.startsWith("token.")) return [...new Set([server, subject])].filter(Boolean).join("/");
  const owner = stringOf(details?.user) || stringOf(details?.service);
  return `${owner ? `${owner}'s token` : "Token"}${subjectLabel ? ` “${subjectLabel}”` : ""}`;
}

export function explanationOf({ reason, outcome }: ShownAuditEntry): string | undefined {
  return reason ?? MEANINGS.get(outcome);
}
