import { Text } from "@mantine/core";
import type { ShownApproval } from "@toolyard/gateway/features/approvals/routes.ts";
import type { ReactNode } from "react";
import { VisibleText } from "../../components/visible-text.tsx";

/** Who calls which tool, and with which token. */
export function CallerLine({ approval }: { approval: ShownApproval }): ReactNode {
  const { user, tokenLabel, server, tool, job, status } = approval;
  const through = [tokenLabel && `with the token "${tokenLabel}"`, job && "as a job"]
    .filter(Boolean)
    .join(", ");
  return (
    <Text flex={1} miw={0}>
      <b>
        <VisibleText text={user} />
      </b>{" "}
      {status === "pending" ? "calls" : "called"}{" "}
      <b>
        <VisibleText isStrict text={`${server}/${tool}`} />
      </b>{" "}
      <Text span size="sm" c="dimmed">
        <VisibleText text={through} />
      </Text>
    </Text>
  );
}
