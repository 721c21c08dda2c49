import { Anchor, Group, NativeSelect, Paper, Stack, Text, TextInput } from "@mantine/core";
import type { ShownApproval } from "@toolyard/gateway/features/approvals/routes.ts";
import { type ReactNode, useEffect, useState } from "react";
import { Link } from "wouter";
import { ErrorAlert } from "../../components/error-alert.tsx";
import { Muted } from "../../components/text.tsx";
import { VisibleText } from "../../components/visible-text.tsx";
import { CallDetails } from "./call-details.tsx";
import { CallerLine } from "./caller-line.tsx";
import { useDecision } from "./decisions.ts";
import { FOCUS_STOP } from "./focus.ts";
import { TimeLeft } from "./time-left.tsx";
import { VerdictButtons } from "./verdict-buttons.tsx";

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

interface PendingApprovalProps {
  approval: ShownApproval;
  /** Its position in a list. A card in a list links to its own page. */
  place?: number;
  checkbox?: ReactNode;
}

export function PendingApproval({ approval, place, checkbox }: PendingApprovalProps): ReactNode {
  const { id, user, server, tool, why, expiresAt, canDecide, deciders } = approval;
  return (
    <Paper component="article" p="md" aria-label={`${user} calls ${server}/${tool}`} {...FOCUS_STOP}>
      <Stack gap="xs">
        <Group gap="sm" wrap="nowrap" align="flex-start">
          {checkbox}
          <CallerLine approval={approval} />
          <TimeLeft until={expiresAt} />
        </Group>
        <CallDetails approval={approval} />
        <Muted>
          It needs approval, because <VisibleText text={why} />.{" "}
          {place !== undefined && (
            <Anchor component={Link} href={`/approvals/${id}`} inherit underline="always">
              Link
            </Anchor>
          )}
        </Muted>
        {canDecide ? (
          <DecisionForm approval={approval} place={place} />
        ) : (
          <Text size="sm">This can be decided by {deciders}.</Text>
        )}
      </Stack>
    </Paper>
  );
}

function DecisionForm({ approval, place = 0 }: PendingApprovalProps): ReactNode {
  const [reason, setReason] = useState("");
  const [terms, setTerms] = useState("Just this once");
  // When a card above disappears, this card moves under the pointer. A click just then was not meant for it.
  const [settledAt, settle] = useState<number>();
  useEffect(() => {
    const timer = setTimeout(settle, SETTLE_MS, place);
    return () => clearTimeout(timer);
  }, [place]);
  const decide = useDecision();
  const standing = STANDING_TERMS.get(terms);
  return (
    <>
      <ErrorAlert error={decide.error} />
      <Group gap="xs" justify="flex-end">
        <TextInput
          flex="3 1 14rem"
          aria-label="Reason"
          placeholder="A reason, if you like"
          maxLength={1000}
          value={reason}
          onChange={({ target }) => setReason(target.value)}
        />
        {!approval.holdsResult && (
          <NativeSelect
            flex="1 1 14rem"
            aria-label="What to allow"
            data={["Just this once", ...STANDING_TERMS.keys()]}
            value={terms}
            onChange={({ target }) => setTerms(target.value)}
          />
        )}
        <VerdictButtons
          isPaused={decide.isPending || decide.isSuccess || settledAt !== place}
          onDecide={(verb) => decide.mutate({ approvals: [approval], verb, reason, standing })}
        />
      </Group>
      {standing && (
        <Muted size="xs">
          Approving also lets such calls by {approval.user} run without asking, including those that wait now.
        </Muted>
      )}
    </>
  );
}
