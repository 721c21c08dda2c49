import { Group, Stack } from "@mantine/core";
import { type ReactNode, useLayoutEffect, useRef } from "react";
import { api, postJsonText, queries, useApiMutation, useApiQuery } from "../../api/client.ts";
import { Dialog } from "../../components/dialog.tsx";
import { ErrorAlert } from "../../components/error-alert.tsx";
import { Facts } from "../../components/facts.tsx";
import { Loaded, Section } from "../../components/page.tsx";
import { CodeBlock, Status, Timestamp } from "../../components/text.tsx";
import { Result } from "../../results/result.tsx";
import { Question } from "../../schema-form/question.tsx";
import { JobAction } from "./job-action.tsx";
import { JobDuration } from "./job-duration.tsx";
import { JobNote, type ListedJob } from "./job-note.tsx";

export function JobDialog({ id, onClose }: { id: string; onClose(): void }): ReactNode {
  const param = { id: encodeURIComponent(id) };
  const live = useApiQuery(["jobs", "one", id], () => api.jobs[":id"].$get({ param }), {
    enabled: !hasResult(id),
  });
  const title = live.data ? `${live.data.server}/${live.data.originalName}` : "Job";
  return (
    <Dialog title={title} size="xl" onClose={onClose}>
      <Loaded from={live}>{(job) => <JobDetails job={job} />}</Loaded>
    </Dialog>
  );
}

/** A result never changes and may be large, so it is not read again when other jobs do. */
function hasResult(id: string): boolean {
  return queries.getQueryData<ListedJob>(["jobs", "one", id])?.result !== undefined;
}

function JobDetails({ job }: { job: ListedJob }): ReactNode {
  const reply = useApiMutation(([id, json]: [string, string]) =>
    postJsonText(`/jobs/${job.id}/questions/${id}`, json),
  );
  const noteLabel = job.status === "running" && !job.waitingReason ? "Progress" : "Reason";
  const hasNote = job.endedAt ? job.problem : (job.waitingReason ?? job.progress);
  return (
    <Stack>
      <Facts
        of={{
          Status: <Status of={job.status} />,
          [noteLabel]: hasNote && <JobNote job={job} />,
          Id: job.id,
          Person: job.owner,
          Client: [job.client, job.address].filter(Boolean).join(", "),
          Created: <Timestamp at={job.createdAt} />,
          Started: job.startedAt && <Timestamp at={job.startedAt} />,
          Duration: job.startedAt && <JobDuration job={job} />,
        }}
      />
      {job.questions?.map(
        ({ id, method, params = {} }) =>
          method === "elicitation/create" && (
            <Question key={id} question={params} onReply={(json) => reply.mutate([id, json])} />
          ),
      )}
      <ErrorAlert error={reply.error} />
      {job.arguments && (
        <Section title="Arguments">
          <CodeBlock>{job.arguments}</CodeBlock>
        </Section>
      )}
      {job.output && (
        <Section title="Output so far">
          <Output text={job.output} />
        </Section>
      )}
      {job.result && (
        <Section title="Result">
          <Result result={job.result} />
        </Section>
      )}
      {!job.endedAt && (
        <Group justify="flex-end">
          <JobAction job={job} />
        </Group>
      )}
    </Stack>
  );
}

/** Follows the end of the output, unless the reader has scrolled away from it. */
function Output({ text }: { text: string }): ReactNode {
  const frame = useRef<HTMLDivElement>(null);
  const shownHeight = useRef(0);
  useLayoutEffect(() => {
    const block = frame.current?.firstElementChild;
    if (!block) return;
    if (block.scrollTop + block.clientHeight >= shownHeight.current - 20)
      block.scrollTop = block.scrollHeight;
    shownHeight.current = block.scrollHeight;
  });
  return (
    <div ref={frame}>
      <CodeBlock>{text}</CodeBlock>
    </div>
  );
}
