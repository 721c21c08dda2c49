import { Anchor, Stack } from "@mantine/core";
import type { ShownAuditEntry } from "@toolyard/gateway/features/audit/routes.ts";
import type { ReactNode } from "react";
import { Link } from "wouter";
import { stringOf } from "../../api/json.ts";
import { pathWith } from "../../api/url-state.ts";
import { Dialog } from "../../components/dialog.tsx";
import { durationText } from "../../components/duration.ts";
import { Facts } from "../../components/facts.tsx";
import { Section } from "../../components/page.tsx";
import { CodeBlock, EscapedJson, Status } from "../../components/text.tsx";
import { actorOf, explanationOf, subjectOf } from "./entry-text.ts";

export function EntryDialog({ entry, onClose }: { entry: ShownAuditEntry; onClose(): void }): ReactNode {
  const { job, filters: _filters, ...details } = entry.details ?? {};
  const jobId = stringOf(job);
  return (
    <Dialog title={entry.action} onClose={onClose}>
      <Stack>
        <Facts
          of={{
            Subject: subjectOf(entry),
            Outcome: <Status of={entry.outcome} />,
            Reason: explanationOf(entry),
            Filters: entry.findings?.join("; "),
            When: new Date(entry.time).toLocaleString([], { dateStyle: "medium", timeStyle: "long" }),
            Took: entry.ms !== undefined && durationText(entry.ms),
            Person: actorOf(entry),
            Client: entry.client,
            Address: entry.address,
            Credential: entry.credential,
            Request: entry.requestId,
            Trace: entry.traceId,
            Job: jobId && (
              <Anchor component={Link} href={pathWith("/jobs", { id: jobId })} inherit>
                {jobId}
              </Anchor>
            ),
          }}
        />
        {entry.arguments && (
          <Section title="Arguments">
            <CodeBlock>{entry.arguments}</CodeBlock>
          </Section>
        )}
        {Object.keys(details).length > 0 && (
          <Section title="Details">
            <EscapedJson value={details} />
          </Section>
        )}
      </Stack>
    </Dialog>
  );
}
