import type { ReactNode } from "react";
import { api, useApiQuery } from "../../api/client.ts";
import { useHasScope } from "../../api/queries.ts";
import { ActionButton, DialogButton } from "../../components/buttons.tsx";
import { QueryTable } from "../../components/data-table.tsx";
import { Section } from "../../components/page.tsx";
import { usePaging } from "../../components/pager.tsx";
import { EscapedJson, Timestamp } from "../../components/text.tsx";

export function StandingApprovals(): ReactNode {
  const route = api["standing-approvals"];
  const { after, buttons } = usePaging("Newer", "Older");
  const page = useApiQuery(["approvals", "standing", after], () =>
    route.$get({ query: { after, limit: 25 } }),
  );
  const canRevoke = useHasScope("approve");
  return (
    <Section title="Standing approvals">
      <QueryTable
        from={page}
        items={({ standingApprovals }) => standingApprovals}
        empty="Every call that needs approval is asked about."
        columns={{
          Who: ({ user }) => user,
          Tool: ({ server, tool }) => `${server}/${tool}`,
          Covers: (one) => (one.arguments ? "one exact call" : "any arguments"),
          "Given by": ({ decider }) => decider,
          Until: ({ expiresAt }) => <Timestamp at={expiresAt} />,
        }}
        actions={({ id, arguments: args }) => (
          <>
            {args && (
              <DialogButton isSmall label="Arguments">
                <EscapedJson value={args} />
              </DialogButton>
            )}
            {canRevoke && (
              <ActionButton label="Revoke" action={() => route[":id"].$delete({ param: { id } })} />
            )}
          </>
        )}
      />
      {buttons(page.data?.next)}
    </Section>
  );
}
