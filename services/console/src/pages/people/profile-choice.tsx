import { Checkbox, Group } from "@mantine/core";
import type { ReactNode } from "react";
import { useProfileNames } from "../../api/queries.ts";

interface ProfileChoiceProps {
  /** The profiles that the person had when the form was opened. */
  held: string[];
  value: string[];
  onChange(names: string[]): void;
}

export function ProfileChoice({ held, ...props }: ProfileChoiceProps): ReactNode {
  // A deleted profile stays a choice, so that the user can be unbound from it.
  const existing = useProfileNames();
  const choices = [...new Set([...existing, ...held])];
  if (choices.length === 0) return null;
  return (
    <Checkbox.Group label="Profiles" description="What they allow adds up, and any denial wins." {...props}>
      <Group mt="xs">
        {choices.map((name) => (
          <Checkbox key={name} value={name} label={existing.includes(name) ? name : `${name} (deleted)`} />
        ))}
      </Group>
    </Checkbox.Group>
  );
}
