import type { ReactNode } from "react";
import { api, useApiQuery } from "../../api/client.ts";
import { escapedJson } from "../../api/json.ts";
import { usePendingApprovals } from "../../api/queries.ts";
import { DialogButton } from "../../components/buttons.tsx";
import { DataTable } from "../../components/data-table.tsx";
import { EmptyState, Loaded, Page, Section } from "../../components/page.tsx";
import { CodeBlock, Status, Timestamp } from "../../components/text.tsx";
import { PendingApproval } from "./pending.tsx";

export function Approvals(): ReactNode {
  const pending = usePendingApprovals();
  const ids = pending.data?.approvals.map(({ id }) => id);
  const past = useApiQuery(["approvals", "all", ids], () =>
    api.approvals.$get({ query: { status: "all", limit: 50 } }),
  );
  return (
    <Page title="Approvals" about="Calls that wait for a person. New ones appear by themselves.">
      <Loaded from={pending}>
        {({ approvals }) =>
          approvals.length === 0 ? (
            <EmptyState>Nothing waits for approval.</EmptyState>
          ) : (
            approvals.map((one, place) => <PendingApproval place={place} key={one.id} approval={one} />)
          )
        }
      </Loaded>
      <Section title="The last day">
        <Loaded from={past}>
          {({ approvals }) => (
            <DataTable
              items={approvals.filter(({ status }) => status !== "pending")}
              keyOf={({ id }) => id}
              empty="Nothing has been decided."
              columns={{
                Timestamp: ({ createdAt }) => <Timestamp at={createdAt} />,
                Who: ({ user }) => user,
                Tool: ({ server, tool }) => `${server}/${tool}`,
                Outcome: ({ status, decider }) => (
                  <span>
                    <Status of={status} />
                    {decider && ` by ${decider}`}
                  </span>
                ),
              }}
              actions={(one) => (
                <DialogButton isSmall label="Arguments">
                  {() => <CodeBlock>{escapedJson(one.arguments)}</CodeBlock>}
                </DialogButton>
              )}
            />
          )}
        </Loaded>
      </Section>
    </Page>
  );
}
