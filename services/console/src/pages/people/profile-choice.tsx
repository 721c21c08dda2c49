import { Checkbox, Group } from "@mantine/core";
import type { ReactNode } from "react";
import { useProfileNames } from "../../api/queries.ts";

interface ProfileChoiceProps {
  /** The profiles that the person had when the form was opened. */
  held: string[];
  value: string[];
  onChange(names: string[]): void;
  description: string;
}

export function ProfileChoice({ held, ...props }: ProfileChoiceProps): ReactNode {
  // A deleted profile stays a choice, so that the user can be unbound from it.
  const choices = [...new Set([...useProfileNames(), ...held])];
  return (
    <Checkbox.Group label="Profiles" {...props}>
      <Group mt="xs">
        {choices.map((name) => (
          <Checkbox key={name} value={name} label={name} />
        ))}
      </Group>
    </Checkbox.Group>
  );
}
