import { Button, Group } from "@mantine/core";
import type { ReactNode } from "react";
import type { Verb } from "./decisions.ts";

interface VerdictButtonsProps {
  /** Follows each button's verb. */
  suffix?: string;
  isPaused: boolean;
  onDecide(verb: Verb): void;
}

export function VerdictButtons({ suffix = "", isPaused, onDecide }: VerdictButtonsProps): ReactNode {
  // A button with the `disabled` attribute would lose the keyboard's focus.
  const propsFor = (verb: Verb): object => ({
    "aria-disabled": isPaused,
    "data-disabled": isPaused || undefined,
    onClick: () => isPaused || onDecide(verb),
  });
  return (
    <Group className="verdicts" gap="xs" wrap="nowrap">
      <Button variant="default" {...propsFor("deny")}>
        Deny{suffix}
      </Button>
      <Button {...propsFor("approve")}>Approve{suffix}</Button>
    </Group>
  );
}
