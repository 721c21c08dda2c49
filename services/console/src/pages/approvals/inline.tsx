import { Paper } from "@mantine/core";
import type { ReactNode } from "react";
import { api, useApiQuery } from "../../api/client.ts";
import { Loaded } from "../../components/page.tsx";
import { EndedApproval, Outcome } from "./ended.tsx";
import { FOCUS_STOP, useFocusKeeper } from "./focus.ts";
import { PendingApproval } from "./pending.tsx";

/** Loads one approval and shows its card, or how it ended. */
export function InlineApproval({ id }: { id: string }): ReactNode {
  return <LoadedApproval id={id} />;
}

/** With `keepsDetails`, the call is still shown once its approval has ended. */
export function LoadedApproval({ id, keepsDetails }: { id: string; keepsDetails?: boolean }): ReactNode {
  const found = useApiQuery(["approvals", "one", id], () =>
    api.approvals[":id"].$get({ param: { id: encodeURIComponent(id) } }),
  );
  const Ended = keepsDetails ? EndedApproval : Outcome;
  return (
    <div {...useFocusKeeper()}>
      <Loaded from={found}>
        {(approval) =>
          approval.status === "pending" ? (
            <PendingApproval key={id} approval={approval} />
          ) : (
            <Paper p={keepsDetails ? "md" : "xs"} {...FOCUS_STOP}>
              <Ended approval={approval} />
            </Paper>
          )
        }
      </Loaded>
    </div>
  );
}
