import { Anchor } from "@mantine/core";
import type { ReactNode } from "react";
import { Link } from "wouter";
import type { api, BodyOf } from "../../api/client.ts";
import { numberOf } from "../../api/json.ts";

export type ListedJob = BodyOf<ReturnType<typeof api.jobs.$get>>["jobs"][number];

/** Why a job waits, how far it has come, or why it failed. */
export function JobNote({ job }: { job: ListedJob }): ReactNode {
  const { endedAt, approval, waitingReason, progress, problem } = job;
  if (endedAt) return problem?.detail;
  if (approval) {
    return (
      <Anchor component={Link} href={`/approvals/${approval}`} inherit underline="always">
        It waits for approval.
      </Anchor>
    );
  }
  if (waitingReason || !progress) return waitingReason;
  const figures = progress.total && `${numberOf(progress.progress)} of ${numberOf(progress.total)}`;
  return [figures, progress.message?.trimEnd().split("\n").at(-1)].filter(Boolean).join(": ");
}
