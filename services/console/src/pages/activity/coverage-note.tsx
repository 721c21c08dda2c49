import type { Usage } from "@toolyard/gateway/features/audit/usage.ts";
import type { ReactNode } from "react";
import { count, Muted, Warnings } from "../../components/text.tsx";

/** Says which days the figures cover, and what they lack. */
export function CoverageNote({ coverage }: { coverage: Usage["coverage"] }): ReactNode {
  const { since, expiredDays, firstCallDay = since, uncountedCalls } = coverage;
  const gaps = [
    expiredDays > 0 &&
      `There are no figures for the ${count(expiredDays, "day")} before ${dayText(since)}, since the log is not kept so long (audit.retention).`,
    uncountedCalls > 0 &&
      `The figures lack ${count(uncountedCalls, "call")} from before Toolyard counted usage, so a tool may look unused though it was called. The log has those calls.`,
  ];
  return (
    <div>
      <Muted>
        Since {dayText(since)}, by days in UTC.
        {firstCallDay !== since && ` No call was recorded before ${dayText(firstCallDay)}.`}
      </Muted>
      <Warnings texts={gaps.filter((gap) => gap !== false)} />
    </div>
  );
}

function dayText(time: string): string {
  return new Date(time).toLocaleDateString([], { dateStyle: "medium", timeZone: "UTC" });
}
