import { Text } from "@mantine/core";
import type { ShownApproval } from "@toolyard/gateway/features/approvals/routes.ts";
import type { ReactNode } from "react";
import { api, useApiQuery } from "../../api/client.ts";
import { stringOf } from "../../api/json.ts";
import { DialogButton } from "../../components/buttons.tsx";
import { QueryTable } from "../../components/data-table.tsx";
import { Section } from "../../components/page.tsx";
import { usePaging } from "../../components/pager.tsx";
import { Timestamp } from "../../components/text.tsx";
import { VisibleText } from "../../components/visible-text.tsx";
import { EndedApproval, Outcome } from "./ended.tsx";

const PAGE = 25;
const MAX_SUMMARY_LENGTH = 200;

export function History(): ReactNode {
  const { after, buttons } = usePaging("Newer", "Older");
  const page = useApiQuery(
    ["approvals", "ended", after],
    () => api.approvals.$get({ query: { status: "ended", limit: PAGE, after } }),
    { keepsPrevious: true },
  );
  return (
    <Section title="The last day">
      <QueryTable
        from={page}
        items={({ approvals }) => approvals}
        empty="Nothing has been decided."
        columns={{
          When: ({ createdAt }) => <Timestamp at={createdAt} />,
          Who: ({ user }) => user,
          Tool: ({ server, tool }) => <VisibleText isStrict text={`${server}/${tool}`} />,
          Call: (one) => (
            <Text
              size="xs"
              ff="monospace"
              ta="left"
              style={{ whiteSpace: "pre-wrap", overflowWrap: "anywhere" }}
            >
              <VisibleText text={summaryOf(one)} />
            </Text>
          ),
          Outcome: (one) => <Outcome approval={one} />,
        }}
        actions={(one) => (
          <DialogButton isSmall label="Details" title="Approval">
            <EndedApproval approval={one} />
          </DialogButton>
        )}
      />
      {buttons(page.isPlaceholderData ? undefined : page.data?.next)}
    </Section>
  );
}

function summaryOf({ arguments: args, action }: ShownApproval): string {
  const text = stringOf(args.command) || stringOf(action?.path ?? args.path) || JSON.stringify(args);
  return text.length > MAX_SUMMARY_LENGTH ? `${text.slice(0, MAX_SUMMARY_LENGTH)}…` : text;
}
