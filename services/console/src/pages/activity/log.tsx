import { Button, Stack } from "@mantine/core";
import type { ShownAuditEntry } from "@toolyard/gateway/features/audit/routes.ts";
import { type ReactNode, useState } from "react";
import { api, BASE, useApiQuery } from "../../api/client.ts";
import { pathWith } from "../../api/url-state.ts";
import { DataTable } from "../../components/data-table.tsx";
import { durationText } from "../../components/duration.ts";
import { FilterBar, type Filters, TextFilter, useFilters } from "../../components/filters/filter-bar.tsx";
import { useFilteredPaging } from "../../components/filters/filtered-paging.ts";
import { timeRangeOf } from "../../components/filters/time-range.ts";
import { Loaded } from "../../components/page.tsx";
import { Muted, Status, Timestamp } from "../../components/text.tsx";
import { EntryDialog } from "./entry-dialog.tsx";
import { actorOf, subjectOf } from "./entry-text.ts";

const PAGE_SIZE = 50;
const OUTCOMES = [
  "any failure",
  "ok",
  "tool error",
  "server error",
  "not found",
  "forbidden",
  "timeout",
  "unavailable",
  "rate limited",
  "cancelled",
];
const ACTIONS = [
  "tools/call",
  "job.submit",
  "job.cancel",
  "server.add",
  "server.set",
  "user.add",
  "token.create",
  "token.revoke",
  "profile.set",
];

const COLUMNS: Record<string, (entry: ShownAuditEntry) => ReactNode> = {
  When: ({ time }) => <Timestamp at={time} />,
  Who: (entry) => (
    <div>
      {actorOf(entry)}
      <Muted size="xs" maw="11rem" truncate>
        {entry.client ?? entry.address}
      </Muted>
    </div>
  ),
  Action: ({ action }) => action,
  Subject: subjectOf,
  Outcome: ({ outcome, reason, findings }) => (
    <div>
      <Status of={outcome} />
      {findings && <Muted size="xs">Filters: {findings.join("; ")}</Muted>}
      <Muted size="xs" maw="16rem" lineClamp={2}>
        {reason}
      </Muted>
    </div>
  ),
  Took: ({ ms }) => ms !== undefined && <time>{durationText(ms)}</time>,
};

function queryOf(filters: Filters): Record<string, string | undefined> {
  const { user, client, server, tool: subject, action, outcome } = filters;
  return { user, client, server, subject, action, outcome, ...timeRangeOf(filters) };
}

export function ExportButton(): ReactNode {
  const href = pathWith(`${BASE}/api/v1/audit/export`, queryOf(useFilters().filters));
  return (
    <Button variant="default" component="a" href={href} download="audit.jsonl">
      Export
    </Button>
  );
}

export function Log(): ReactNode {
  const { filters, key, isFiltered } = useFilters();
  const { after, buttons } = useFilteredPaging(key);
  // The entry is kept here, so its dialog stays open when newer entries push its row off the page.
  const [opened, setOpened] = useState<ShownAuditEntry>();
  const page = useApiQuery(
    ["activity", "log", key, after],
    () => api.audit.$get({ query: { ...queryOf(filters), after, limit: PAGE_SIZE } }),
    { keepsPrevious: true },
  );
  const nothing = isFiltered
    ? "No entry matches. Each filter but Client takes a whole name."
    : "Nothing has happened yet. Calls and changes appear here.";
  return (
    <Stack>
      <FilterBar>
        <TextFilter name="action" label="Action" suggestions={ACTIONS} />
        <TextFilter name="outcome" label="Outcome" suggestions={OUTCOMES} />
      </FilterBar>
      <Loaded from={page}>
        {({ entries, next }) => (
          <DataTable
            items={entries}
            empty={next ? "No entry matches so far. Press Older to search further back." : nothing}
            columns={COLUMNS}
            actions={(entry) => (
              <Button variant="default" size="xs" onClick={() => setOpened(entry)}>
                Details
              </Button>
            )}
          />
        )}
      </Loaded>
      {buttons(page.data?.next)}
      {opened && <EntryDialog entry={opened} onClose={() => setOpened(undefined)} />}
    </Stack>
  );
}
