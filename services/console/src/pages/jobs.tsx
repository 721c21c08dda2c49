import { Group, Stack } from "@mantine/core";
import type { ShownJob } from "@toolyard/gateway/features/jobs/routes.ts";
import type { ReactNode } from "react";
import { api, useApiQuery } from "../api/client.ts";
import { useHasScope } from "../api/queries.ts";
import { ActionButton, DialogButton } from "../components/buttons.tsx";
import { QueryTable } from "../components/data-table.tsx";
import { ErrorAlert } from "../components/error-alert.tsx";
import { Loaded, Page } from "../components/page.tsx";
import { Muted, Status, Timestamp } from "../components/text.tsx";
import { Result } from "../results/result.tsx";

export function Jobs(): ReactNode {
  const whose = useHasScope("admin") ? "everyone's" : "all your";
  const json = { all: true } as const;
  const action = (
    <Group gap="xs">
      <ActionButton
        label="Cancel unfinished"
        warning={`Cancel ${whose} unfinished jobs?`}
        action={() => api.jobs.cancel.$post({ json })}
      />
      <ActionButton
        label="Delete finished"
        warning={`Delete ${whose} finished jobs, with their results?`}
        action={() => api.jobs.delete.$post({ json })}
      />
    </Group>
  );
  return (
    <Page
      title="Jobs"
      about="The latest hundred calls that were left to run in the background."
      action={action}
    >
      <QueryTable
        from={useApiQuery(["jobs"], () => api.jobs.$get({ query: {} }))}
        items={({ jobs }) => jobs}
        empty="There are no jobs. Start one with: toolyard mcp run --detach"
        columns={{
          Created: ({ createdAt }) => <Timestamp at={createdAt} />,
          Tool: ({ tool }) => tool,
          Owner: ({ owner }) => owner,
          Status: (job) => (
            <div>
              <Status of={job.status} />
              <Muted size="xs" lineClamp={2}>
                {progressTextOf(job)}
              </Muted>
            </div>
          ),
        }}
        actions={({ id, tool, endedAt }) =>
          endedAt ? (
            <>
              <DialogButton isSmall label="Result" title={tool}>
                <Outcome id={id} />
              </DialogButton>
              <ActionButton
                label="Delete"
                warning="Delete this job and its result?"
                action={() => api.jobs[":id"].$delete({ param: { id } })}
              />
            </>
          ) : (
            <ActionButton label="Cancel" action={() => api.jobs[":id"].cancel.$post({ param: { id } })} />
          )
        }
      />
    </Page>
  );
}

function progressTextOf(job: Pick<ShownJob, "endedAt" | "approval" | "progress">): string {
  const { endedAt, approval, progress } = job;
  if (endedAt) return "";
  if (approval) return "Waiting for approval";
  return progress?.message ?? (progress?.total ? `${progress.progress} of ${progress.total}` : "");
}

function Outcome({ id }: { id: string }): ReactNode {
  return (
    <Loaded from={useApiQuery(["jobs", id], () => api.jobs[":id"].$get({ param: { id } }))}>
      {({ status, result, problem }) =>
        result ? (
          <Result result={result} />
        ) : (
          <Stack>
            <Status of={status} />
            <ErrorAlert error={problem?.detail} />
          </Stack>
        )
      }
    </Loaded>
  );
}
