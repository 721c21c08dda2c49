import type { UseMutationResult } from "@tanstack/react-query";
import type { ShownApproval } from "@toolyard/gateway/features/approvals/routes.ts";
import { ApiError, api, useApiMutation } from "../../api/client.ts";
import { showNotice } from "../../api/notices.ts";

export type Verb = "approve" | "deny";

interface Decision {
  approvals: ShownApproval[];
  verb: Verb;
  reason: string;
  standing?: { seconds: number; anyArguments: boolean };
}

/** Decides approvals in turn. One that has already ended gets a lasting notice, because its card is about to go. */
export function useDecision(onDone?: () => void): UseMutationResult<void, Error, Decision> {
  return useApiMutation(async ({ approvals, verb, reason, standing }: Decision) => {
    const json = { reason: reason.trim() || undefined, ...(verb === "approve" && { standing }) };
    const late: string[] = [];
    for (const { id, user, server, tool } of approvals) {
      await api.approvals[":id"][verb].$post({ param: { id }, json }).catch((error) => {
        if (!(error instanceof ApiError && error.message.startsWith("It is too late"))) throw error;
        late.push(`You did not ${verb} the call of ${server}/${tool} by ${user}. ${error.message}`);
      });
    }
    const total = late.length > 1 ? [`${late.length} of your decisions came too late.`] : [];
    if (late.length > 0) showNotice([...total, ...new Set(late)].join("\n"));
  }, onDone);
}
