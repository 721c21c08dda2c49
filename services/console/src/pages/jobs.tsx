import { Stack, Text } from "@mantine/core";
import type { ShownJob } from "@toolyard/gateway";
import type { ReactNode } from "react";
import { api, LIVE_MS, useRead } from "../api.ts";
import { Act, Dialog } from "../parts/buttons.tsx";
import { Loaded, Page } from "../parts/page.tsx";
import { Problem } from "../parts/problem.tsx";
import { Rows } from "../parts/rows.tsx";
import { Status, When } from "../parts/text.tsx";
import { Result } from "../results/result.tsx";

export function Jobs(): ReactNode {
  return (
    <Page title="Jobs" about="The latest hundred calls that were left to run in the background.">
      <Loaded from={useRead(["jobs"], () => api.jobs.$get({ query: {} }), { refetchInterval: 2 * LIVE_MS })}>
        {({ jobs }) => (
          <Rows
            items={jobs}
            keyOf={({ id }) => id}
            empty="There are no jobs. Start one with: toolyard mcp run --detach"
            columns={{
              Created: ({ createdAt }) => <When at={createdAt} />,
              Tool: ({ tool }) => tool,
              Owner: ({ owner }) => owner,
              Status: (job) => (
                <div>
                  <Status of={job.status} />
                  <Text size="xs" c="dimmed" lineClamp={2}>
                    {noteOn(job)}
                  </Text>
                </div>
              ),
            }}
            actions={({ id, tool, endedAt }) =>
              endedAt ? (
                <Dialog isSmall label="Result" title={tool}>
                  {() => <Outcome id={id} />}
                </Dialog>
              ) : (
                <Act label="Cancel" act={() => api.jobs[":id"].cancel.$post({ param: { id } })} />
              )
            }
          />
        )}
      </Loaded>
    </Page>
  );
}

function noteOn({
  endedAt,
  approval,
  progress,
}: Pick<ShownJob, "endedAt" | "approval" | "progress">): string {
  if (endedAt) return "";
  if (approval) return "Waiting for approval";
  return progress?.message ?? (progress?.total ? `${progress.progress} of ${progress.total}` : "");
}

function Outcome({ id }: { id: string }): ReactNode {
  return (
    <Loaded from={useRead(["job", id], () => api.jobs[":id"].$get({ param: { id } }))}>
      {({ status, result, problem }) =>
        result ? (
          <Result result={result} />
        ) : (
          <Stack>
            <Status of={status} />
            <Problem error={problem && new Error(problem.detail)} />
          </Stack>
        )
      }
    </Loaded>
  );
}
