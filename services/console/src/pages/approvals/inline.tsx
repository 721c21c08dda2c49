import { Text } from "@mantine/core";
import type { ReactNode } from "react";
import { api, useApiQuery } from "../../api/client.ts";
import { Loaded } from "../../components/page.tsx";
import { Status } from "../../components/text.tsx";
import { PendingApproval } from "./pending.tsx";

/** Loads one approval and shows its card, or how it ended. */
export function InlineApproval({ id }: { id: string }): ReactNode {
  const found = useApiQuery(["approvals", id], () =>
    api.approvals[":id"].$get({ param: { id: encodeURIComponent(id) } }),
  );
  return (
    <Loaded from={found}>
      {(approval) =>
        approval.status === "pending" ? (
          <PendingApproval key={id} place={0} approval={approval} />
        ) : (
          <Text component="div">
            The call of {approval.server}/{approval.tool} by {approval.user}: <Status of={approval.status} />
            {approval.decider && ` by ${approval.decider}`}
          </Text>
        )
      }
    </Loaded>
  );
}
