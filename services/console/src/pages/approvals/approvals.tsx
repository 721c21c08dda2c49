import type { ReactNode } from "react";
import { usePendingApprovals } from "../../api/queries.ts";
import { Loaded, Page } from "../../components/page.tsx";
import { History } from "./history.tsx";
import { Queue } from "./queue.tsx";
import { StandingApprovals } from "./standing.tsx";

export function Approvals(): ReactNode {
  return (
    <Page title="Approvals" about="Calls that wait for a person. New ones appear by themselves.">
      <Loaded from={usePendingApprovals()}>
        {({ approvals, more }) => <Queue approvals={approvals} more={more} />}
      </Loaded>
      <StandingApprovals />
      <History />
    </Page>
  );
}
