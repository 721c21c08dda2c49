import { Stack, Text } from "@mantine/core";
import type { ShownApproval } from "@toolyard/gateway/features/approvals/routes.ts";
import type { ReactNode } from "react";
import { Muted, Status } from "../../components/text.tsx";
import { VisibleText } from "../../components/visible-text.tsx";
import { CallDetails } from "./call-details.tsx";
import { CallerLine } from "./caller-line.tsx";

/** How an approval ended, by whom and why. */
export function Outcome({ approval: { status, decider, reason } }: { approval: ShownApproval }): ReactNode {
  return (
    <div>
      <Text component="div" size="sm">
        <Status of={status} />
        {decider && ` by ${decider}`}
      </Text>
      {reason && <Muted>{reason}</Muted>}
    </div>
  );
}

export function EndedApproval({ approval }: { approval: ShownApproval }): ReactNode {
  return (
    <Stack gap="xs">
      <CallerLine approval={approval} />
      <Outcome approval={approval} />
      <CallDetails approval={approval} />
      <Muted>
        It needed approval, because <VisibleText text={approval.why} />.
      </Muted>
    </Stack>
  );
}
