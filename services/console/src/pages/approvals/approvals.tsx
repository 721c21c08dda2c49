import type { ReactNode } from "react";
import { api, useRead } from "../../api.ts";
import { exactly } from "../../json.ts";
import { Dialog } from "../../parts/buttons.tsx";
import { Empty, Loaded, Page, Section } from "../../parts/page.tsx";
import { Rows } from "../../parts/rows.tsx";
import { Block, Status, When } from "../../parts/text.tsx";
import { usePending } from "../../reads.ts";
import { Pending } from "./pending.tsx";

export function Approvals(): ReactNode {
  const pending = usePending();
  const ids = pending.data?.approvals.map(({ id }) => id);
  const past = useRead(["approvals", "all", ids], () =>
    api.approvals.$get({ query: { status: "all", limit: 50 } }),
  );
  return (
    <Page title="Approvals" about="Calls that wait for a person. New ones appear by themselves.">
      <Loaded from={pending}>
        {({ approvals }) =>
          approvals.length === 0 ? (
            <Empty>Nothing waits for approval.</Empty>
          ) : (
            approvals.map((one, place) => <Pending place={place} key={one.id} approval={one} />)
          )
        }
      </Loaded>
      <Section title="The last day">
        <Loaded from={past}>
          {({ approvals }) => (
            <Rows
              items={approvals.filter(({ status }) => status !== "pending")}
              keyOf={({ id }) => id}
              empty="Nothing has been decided."
              columns={{
                When: ({ createdAt }) => <When at={createdAt} />,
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
                <Dialog isSmall label="Arguments">
                  {() => <Block>{exactly(one.arguments)}</Block>}
                </Dialog>
              )}
            />
          )}
        </Loaded>
      </Section>
    </Page>
  );
}
