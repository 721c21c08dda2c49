import { Text } from "@mantine/core";
import type { ReactNode } from "react";
import type { Profile } from "../../api/queries.ts";
import { summarise } from "./summarise.ts";

/** Points out the patterns that have no effect, such as a misspelt denial. */
export function UnmatchedRules({ rules }: { rules: Profile["unmatched"] }): ReactNode {
  if (rules.length === 0) return null;
  return (
    <Text size="xs" c="var(--mantine-color-error)">
      Matches nothing at present: {summarise(rules.map(({ list, pattern }) => `${pattern} in ${list}`))}
    </Text>
  );
}
