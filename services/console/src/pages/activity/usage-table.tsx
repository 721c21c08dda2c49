import { Anchor, Group } from "@mantine/core";
import type { Usage } from "@toolyard/gateway/features/audit/usage.ts";
import type { ReactNode } from "react";
import { Link } from "wouter";
import { pathWith } from "../../api/url-state.ts";
import { Bars } from "../../components/bars.tsx";
import { DataTable } from "../../components/data-table.tsx";
import { durationText } from "../../components/duration.ts";

const HEADINGS = { server: "Server", tool: "Tool", user: "Person" };

interface UsageTableProps {
  by: keyof typeof HEADINGS;
  rows: Usage["rows"];
  since: string;
  isSearched: boolean;
}

/** Each name, and each count of errors, links to those entries in the log. */
export function UsageTable({ by, rows, since, isSearched }: UsageTableProps): ReactNode {
  const most = Math.max(1, ...rows.map(({ calls }) => calls));
  // With its server named, a tool is found even if that server has been removed.
  const serverOf = (name: string): string | undefined => (by === "tool" ? name.split("/")[0] : undefined);
  const logLink = (name: string, text: string, outcome?: string): ReactNode => (
    <Anchor
      component={Link}
      inherit
      href={pathWith("/activity", {
        server: serverOf(name),
        [by]: name,
        action: "tools/call",
        outcome,
        since,
      })}
    >
      {text}
    </Anchor>
  );
  return (
    <DataTable
      items={rows}
      empty={
        isSearched
          ? "Nothing with that name was counted in this period."
          : "No call was counted in this period."
      }
      columns={{
        [HEADINGS[by]]: ({ name }) => logLink(name, name),
        Calls: ({ calls, errors }) => (
          <Group gap="sm" wrap="nowrap">
            <svg width="140" height="10" aria-hidden="true">
              <rect width={`${Math.max(1, (100 * calls) / most)}%`} height="10" fill="var(--good)" />
              <rect width={`${(100 * errors) / most}%`} height="10" fill="var(--bad)" />
            </svg>
            {calls.toLocaleString()}
          </Group>
        ),
        Errors: ({ name, calls, errors }) =>
          errors > 0
            ? logLink(name, `${errors.toLocaleString()} (${percentOf(errors / calls)})`, "any failure")
            : "0",
        "Latency, p95": ({ p95Ms }) => durationText(p95Ms),
        "By day": ({ dailyCalls }) => (
          <div style={{ width: "7rem" }}>
            <Bars
              values={dailyCalls}
              height={20}
              colour="var(--good)"
              label={`Calls a day: ${dailyCalls.join(", ")}`}
            />
          </div>
        ),
      }}
    />
  );
}

function percentOf(share: number): string {
  return share.toLocaleString([], { style: "percent", maximumSignificantDigits: 2 });
}
