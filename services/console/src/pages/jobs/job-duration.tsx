import { useForceUpdate, useInterval } from "@mantine/hooks";
import type { ReactNode } from "react";
import { durationText } from "../../components/duration.ts";
import type { ListedJob } from "./job-note.tsx";

/** How long a job ran, or has run so far. */
export function JobDuration({ job: { startedAt, endedAt } }: { job: ListedJob }): ReactNode {
  if (!startedAt) return "–";
  const start = Date.parse(startedAt);
  return <time>{endedAt ? durationText(Date.parse(endedAt) - start) : <Elapsed since={start} />}</time>;
}

function Elapsed({ since }: { since: number }): ReactNode {
  useInterval(useForceUpdate(), 1000, { autoInvoke: true });
  return durationText(Date.now() - since);
}
