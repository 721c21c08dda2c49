import { Button, Group } from "@mantine/core";
import type { UseQueryResult } from "@tanstack/react-query";
import type { ShownJob } from "@toolyard/gateway/features/jobs/routes.ts";
import type { ReactNode } from "react";
import { api, type BodyOf, useApiQuery } from "../../api/client.ts";
import { DataTable } from "../../components/data-table.tsx";
import { useFilters } from "../../components/filters/filter-bar.tsx";
import { useFilteredPaging } from "../../components/filters/filtered-paging.ts";
import { timeRangeOf } from "../../components/filters/time-range.ts";
import { Loaded, Section } from "../../components/page.tsx";
import { Muted, Status, Timestamp } from "../../components/text.tsx";
import { JobAction } from "./job-action.tsx";
import { JobDuration } from "./job-duration.tsx";
import { JobNote, type ListedJob } from "./job-note.tsx";

const PAGE_SIZE = 20;

interface JobPage {
  page: UseQueryResult<BodyOf<ReturnType<typeof api.jobs.$get>>>;
  buttons: ReactNode;
  isEmpty: boolean;
}

/** One page of the jobs that have this status and match the filters. */
export function useJobPage(status: ShownJob["status"] | "finished", enabled: boolean): JobPage {
  const { filters, key } = useFilters();
  const { user, client, server, tool } = filters;
  const { after: before, buttons } = useFilteredPaging(key);
  const query = { status, user, client, server, tool, before, limit: PAGE_SIZE };
  const page = useApiQuery(
    ["jobs", "list", status, key, before],
    () => api.jobs.$get({ query: { ...query, ...timeRangeOf(filters) } }),
    { keepsPrevious: true, enabled },
  );
  const { data, isError } = page;
  // While the page loads, one placeholder stands for all three lists.
  const hasNone = data ? data.jobs.length === 0 && !data.more : status === "running" || status === "queued";
  return { page, buttons: buttons(data?.next), isEmpty: !enabled || (hasNone && !isError && !before) };
}

const COLUMNS: Record<string, (job: ListedJob) => ReactNode> = {
  Created: ({ id, createdAt }) => (
    <div>
      <Timestamp at={createdAt} />
      <Muted size="xs" ff="monospace">
        {id.slice(0, 8)}
      </Muted>
    </div>
  ),
  Tool: (job) => (
    <div style={{ minWidth: 0 }}>
      {job.server}/{job.originalName}
      <Muted size="xs" ff="monospace" w="12rem" maw="100%" truncate>
        {job.arguments}
      </Muted>
    </div>
  ),
  Person: ({ owner }) => owner,
  Status: (job) => (
    <div>
      <Status of={job.status} />
      <Muted size="xs" w="12rem" maw="100%" lineClamp={2}>
        <JobNote job={job} />
      </Muted>
    </div>
  ),
  Duration: (job) => <JobDuration job={job} />,
};

interface JobListProps {
  title: string;
  list: JobPage;
  onOpen(id: string): void;
}

export function JobList({ title, list: { page, buttons }, onOpen }: JobListProps): ReactNode {
  return (
    <Section title={title}>
      <Loaded from={page}>
        {({ jobs, more }) => (
          <DataTable
            items={jobs}
            empty={
              more ? "No job matches so far. Press Older to search further back." : "There are no older ones."
            }
            columns={COLUMNS}
            actions={(job) => (
              <Group gap="xs" wrap="nowrap">
                <Button variant="default" size="xs" onClick={() => onOpen(job.id)}>
                  Details
                </Button>
                <JobAction job={job} />
              </Group>
            )}
          />
        )}
      </Loaded>
      {buttons}
    </Section>
  );
}
