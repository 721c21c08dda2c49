import type { ReactNode } from "react";
import { api } from "../../api/client.ts";
import { ActionButton } from "../../components/buttons.tsx";
import type { ListedJob } from "./job-note.tsx";

/** Cancels an unfinished job, or deletes a finished one. */
export function JobAction({ job: { id, endedAt } }: { job: ListedJob }): ReactNode {
  return endedAt ? (
    <ActionButton
      label="Delete"
      warning="Delete this job and its result?"
      action={() => api.jobs[":id"].$delete({ param: { id } })}
    />
  ) : (
    <ActionButton label="Cancel job" action={() => api.jobs[":id"].cancel.$post({ param: { id } })} />
  );
}
