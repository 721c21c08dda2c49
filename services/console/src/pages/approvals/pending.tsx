import { Button, Group, NativeSelect, Paper, Stack, Text, TextInput } from "@mantine/core";
import type { ShownApproval } from "@toolyard/gateway/features/approvals/routes.ts";
import { type ReactNode, useEffect, useState } from "react";
import { api, useApiMutation } from "../../api/client.ts";
import { escapedJson } from "../../api/json.ts";
import { ErrorAlert } from "../../components/error-alert.tsx";
import { EscapedJson, Muted, Timestamp } from "../../components/text.tsx";

const SETTLE_MS = 700;
const PERIODS = { "an hour": 3600, "8 hours": 28_800, "a week": 604_800 };
const STANDING_TERMS = new Map(
  [false, true].flatMap((anyArguments) =>
    Object.entries(PERIODS).map(([period, seconds]) => [
      `${anyArguments ? "Any call of this tool" : "This exact call"}, for ${period}`,
      { seconds, anyArguments },
    ]),
  ),
);

export function PendingApproval({ approval, place }: { approval: ShownApproval; place: number }): ReactNode {
  const { id, user, server, tool, why, action, expiresAt, canDecide, deciders } = approval;
  const [reason, setReason] = useState("");
  const [terms, setTerms] = useState("Just this once");
  // When a card above disappears, this card moves under the pointer. A click just then was not meant for it.
  const [settledAt, settle] = useState<number>();
  useEffect(() => {
    const timer = setTimeout(settle, SETTLE_MS, place);
    return () => clearTimeout(timer);
  }, [place]);
  const decide = useApiMutation((decision: "approve" | "deny") =>
    api.approvals[":id"][decision].$post({
      param: { id },
      json: {
        reason: reason || undefined,
        ...(decision === "approve" && { standing: STANDING_TERMS.get(terms) }),
      },
    }),
  );
  return (
    <Paper component="article" p="md" aria-label={`${user} calls ${server}/${tool}`}>
      <Stack gap="xs">
        <Group justify="space-between" gap="xs">
          <Text>
            <b>{user}</b> calls{" "}
            <b>
              {server}/{tool}
            </b>
          </Text>
          <Muted size="xs">
            Expires <Timestamp at={expiresAt} />
          </Muted>
        </Group>
        <Muted>It needs approval, because {why}.</Muted>
        <EscapedJson whole value={approval.arguments} />
        {Object.entries(action ?? {})
          .filter(([name, value]) => value !== approval.arguments[name])
          .map(([name, value]) => (
            <Muted key={name}>
              The node adds: <code>{escapedJson({ [name]: value }).slice(1, -1)}</code>
            </Muted>
          ))}
        <ErrorAlert error={decide.error} />
        {canDecide ? (
          <Group gap="xs" justify="flex-end">
            <TextInput
              flex="1 1 20rem"
              aria-label="Reason"
              placeholder="A reason, if you like"
              value={reason}
              onChange={({ target }) => setReason(target.value)}
            />
            <NativeSelect
              aria-label="What to allow"
              data={["Just this once", ...STANDING_TERMS.keys()]}
              value={terms}
              onChange={({ target }) => setTerms(target.value)}
            />
            <Button variant="default" disabled={decide.isPending} onClick={() => decide.mutate("deny")}>
              Deny
            </Button>
            <Button
              disabled={decide.isPending || settledAt !== place}
              onClick={() => decide.mutate("approve")}
            >
              Approve
            </Button>
          </Group>
        ) : (
          <Text size="sm">This can be decided by {deciders}.</Text>
        )}
      </Stack>
    </Paper>
  );
}
