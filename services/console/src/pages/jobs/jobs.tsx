import { Anchor, Group, NativeSelect } from "@mantine/core";
import type { ReactNode } from "react";
import { Link } from "wouter";
import { api } from "../../api/client.ts";
import { useHasScope } from "../../api/queries.ts";
import { useUrlParams } from "../../api/url-state.ts";
import { ActionButton } from "../../components/buttons.tsx";
import { FilterBar, useFilters } from "../../components/filters/filter-bar.tsx";
import { EmptyState, Page } from "../../components/page.tsx";
import { JobDialog } from "./job-dialog.tsx";
import { JobList, useJobPage } from "./job-list.tsx";

const STATUSES = ["running", "queued", "succeeded", "failed", "cancelled", "interrupted"] as const;

function statusNamed(text: string | undefined): (typeof STATUSES)[number] | undefined {
  return STATUSES.find((status) => status === text?.toLowerCase());
}

/** Running, queued and finished jobs are paged apart, so that new jobs never push an unfinished one out of sight. */
export function Jobs(): ReactNode {
  const [params, change] = useUrlParams();
  const { filters, isFiltered } = useFilters();
  const only = statusNamed(filters.outcome);
  const isUnfinished = only === "running" || only === "queued";
  const lists = {
    Running: useJobPage("running", !only || only === "running"),
    Queued: useJobPage("queued", !only || only === "queued"),
    Finished: useJobPage(only && !isUnfinished ? only : "finished", !isUnfinished),
  };
  const shown = Object.entries(lists).filter(([, { isEmpty }]) => !isEmpty);
  return (
    <Page title="Jobs" about="Calls that were left to run in the background." action={<BulkActions />}>
      <FilterBar>
        <NativeSelect
          label="Status"
          data={[{ value: "", label: "Any" }, ...STATUSES]}
          value={statusNamed(params.outcome) ?? ""}
          onChange={({ target }) => change({ outcome: target.value })}
        />
      </FilterBar>
      {shown.map(([title, list]) => (
        <JobList key={title} title={title} list={list} onOpen={(id) => change({ id })} />
      ))}
      {shown.length === 0 && <EmptyState>{isFiltered ? NO_MATCH : NO_JOBS}</EmptyState>}
      {params.id && <JobDialog id={params.id} onClose={() => change({ id: undefined })} />}
    </Page>
  );
}

const NO_MATCH = "No job matches. Each filter but Client takes a whole name.";
const NO_JOBS = (
  <>
    There are no jobs. To start one, choose a tool on the{" "}
    <Anchor component={Link} href="/tools" inherit underline="always">
      Tools page
    </Anchor>{" "}
    and press “Run as a job”.
  </>
);

function BulkActions(): ReactNode {
  const whose = useHasScope("admin") ? "everyone's" : "all your";
  const json = { all: true } as const;
  return (
    <Group gap="xs">
      <ActionButton
        label="Cancel unfinished"
        warning={`Cancel ${whose} unfinished jobs, whatever the filters show?`}
        action={() => api.jobs.cancel.$post({ json })}
      />
      <ActionButton
        label="Delete finished"
        warning={`Delete ${whose} finished jobs with their results, whatever the filters show?`}
        action={() => api.jobs.delete.$post({ json })}
      />
    </Group>
  );
}
