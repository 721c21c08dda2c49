import type { ReactNode } from "react";
import { api, useApiQuery } from "../../api/client.ts";
import { usePendingApprovals } from "../../api/queries.ts";
import { DialogButton } from "../../components/buttons.tsx";
import { QueryTable } from "../../components/data-table.tsx";
import { EmptyState, Loaded, Page, Section } from "../../components/page.tsx";
import { EscapedJson, Status, Timestamp } from "../../components/text.tsx";
import { PendingApproval } from "./pending.tsx";
import { StandingApprovals } from "./standing.tsx";

export function Approvals(): ReactNode {
  const pending = usePendingApprovals();
  const ids = pending.data?.approvals.map(({ id }) => id);
  const past = useApiQuery(["approvals", "all", ids], () =>
    api.approvals.$get({ query: { status: "all", limit: 50 } }),
  );
  return (
    <Page title="Approvals" about="Calls that wait for a person. New ones appear by themselves.">
      <Loaded from={pending}>
        {({ approvals }) => {
          if (approvals.length === 0) return <EmptyState>Nothing waits for approval.</EmptyState>;
          return approvals.map((one, place) => <PendingApproval place={place} key={one.id} approval={one} />);
        }}
      </Loaded>
      <StandingApprovals />
      <Section title="The last day">
        <QueryTable
          from={past}
          items={({ approvals }) => approvals.filter(({ status }) => status !== "pending")}
          empty="Nothing has been decided."
          columns={{
            When: ({ createdAt }) => <Timestamp at={createdAt} />,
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
              <EscapedJson value={one.arguments} />
            </DialogButton>
          )}
        />
      </Section>
    </Page>
  );
}
