import { Checkbox, Group, Paper, Stack, TextInput } from "@mantine/core";
import type { ShownApproval } from "@toolyard/gateway/features/approvals/routes.ts";
import { type ReactNode, useState } from "react";
import { ErrorAlert } from "../../components/error-alert.tsx";
import { EmptyState } from "../../components/page.tsx";
import { Muted } from "../../components/text.tsx";
import { useDecision } from "./decisions.ts";
import { FOCUS_STOP, useFocusKeeper } from "./focus.ts";
import { PendingApproval } from "./pending.tsx";
import { VerdictButtons } from "./verdict-buttons.tsx";

const MAX_CARDS = 30;

/** The cards that wait, oldest first. A selection holds ids, so a call that comes later is never part of it. */
export function Queue({ approvals, more }: { approvals: ShownApproval[]; more: boolean }): ReactNode {
  const [ids, setIds] = useState<string[]>([]);
  const [reason, setReason] = useState("");
  const decide = useDecision(() => setReason(""));
  // The reader's own calls that others must decide come last, so that they cannot crowd out the rest.
  const cards = approvals.toSorted((a, b) => Number(b.canDecide) - Number(a.canDecide)).slice(0, MAX_CARDS);
  const decidable = cards.filter(({ canDecide }) => canDecide);
  const selected = decidable.filter(({ id }) => ids.includes(id));
  const isSelectable = decidable.length > 1 || selected.length > 0;
  const isAll = selected.length === decidable.length;

  function checkboxOf({ id, user, server, tool }: ShownApproval): ReactNode {
    return (
      <Checkbox
        size="md"
        aria-label={`Select the call of ${server}/${tool} by ${user}`}
        checked={ids.includes(id)}
        onChange={({ target }) => setIds(target.checked ? [...ids, id] : ids.filter((other) => other !== id))}
      />
    );
  }
  return (
    <Stack {...useFocusKeeper()}>
      {isSelectable && (
        <Checkbox
          ml="md"
          label={`Select all ${decidable.length}`}
          checked={isAll}
          indeterminate={selected.length > 0 && !isAll}
          onChange={() => setIds(isAll ? [] : decidable.map(({ id }) => id))}
        />
      )}
      {selected.length > 0 && (
        <Paper className="selection-bar" p="sm" shadow="md" role="group" aria-label="The selected calls">
          <ErrorAlert error={decide.error} />
          <Group gap="xs" justify="flex-end">
            <TextInput
              flex="1 1 14rem"
              aria-label="Reason for all"
              placeholder="A reason for all, if you like"
              maxLength={1000}
              value={reason}
              onChange={({ target }) => setReason(target.value)}
            />
            <VerdictButtons
              suffix={` ${selected.length}`}
              isPaused={decide.isPending}
              onDecide={(verb) => decide.mutate({ approvals: selected, verb, reason })}
            />
          </Group>
        </Paper>
      )}
      {cards.map((one, place) => (
        <PendingApproval
          key={one.id}
          approval={one}
          place={place}
          checkbox={isSelectable && one.canDecide && checkboxOf(one)}
        />
      ))}
      {cards.length === 0 && (
        <div {...FOCUS_STOP}>
          <EmptyState>Nothing waits for approval.</EmptyState>
        </div>
      )}
      {approvals.length > cards.length && (
        <Muted ta="center">
          {more && "Over "}
          {approvals.length - cards.length} more will appear as these are decided.
        </Muted>
      )}
    </Stack>
  );
}
