import { Anchor, Text } from "@mantine/core";
import type { ReactNode } from "react";
import { Link, useParams } from "wouter";
import { api, useApiQuery } from "../../api/client.ts";
import { Loaded, Page } from "../../components/page.tsx";
import { Status } from "../../components/text.tsx";
import { PendingApproval } from "./pending.tsx";

/** The page behind the link that a waiting caller is given. */
export function OneApproval(): ReactNode {
  const id = encodeURIComponent(useParams().id ?? "");
  const found = useApiQuery(["approvals", id], () => api.approvals[":id"].$get({ param: { id } }));
  return (
    <Page title="Approval" about="One call that needs a person's decision.">
      <Loaded from={found}>
        {(approval) =>
          approval.status === "pending" ? (
            <PendingApproval key={id} place={0} approval={approval} />
          ) : (
            <Text component="div">
              The call of {approval.server}/{approval.tool} by {approval.user}:{" "}
              <Status of={approval.status} />
              {approval.decider && ` by ${approval.decider}`}
            </Text>
          )
        }
      </Loaded>
      <Anchor component={Link} href="/approvals">
        All approvals
      </Anchor>
    </Page>
  );
}
