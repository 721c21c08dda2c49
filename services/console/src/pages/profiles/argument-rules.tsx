import { Button, Fieldset, Group, NativeSelect, Stack, TextInput } from "@mantine/core";
import type { ReactNode } from "react";
import type { Profile } from "../../api/queries.ts";

export type ArgumentRule = NonNullable<Profile["rules"]>[number];

const EFFECTS = [
  { value: "deny", label: "Deny" },
  { value: "prompt", label: "Ask a person" },
  { value: "auto", label: "Ask the guardian" },
] as const;

export function describeRule({ tool, when, then }: ArgumentRule): string {
  return `${then} ${tool} when ${when}`;
}

function ruleOf(tool: string, when: string, then: ArgumentRule["then"] = "deny"): ArgumentRule {
  return { tool, when, then };
}

export function ArgumentRules(props: {
  rules: ArgumentRule[];
  onChange(rules: ArgumentRule[]): void;
}): ReactNode {
  const { rules, onChange } = props;
  const replace = (at: number, ...by: ArgumentRule[]): void =>
    onChange(rules.flatMap((rule, index) => (index === at ? by : rule)));
  return (
    <Fieldset legend="Rules on arguments">
      <Stack gap="xs">
        {[...rules.entries()].map(([at, { tool, when, then }]) => (
          <Group key={at} gap="xs">
            <NativeSelect
              aria-label={`Effect of rule ${at + 1}`}
              data={EFFECTS}
              value={then}
              onChange={({ target }) => replace(at, ruleOf(tool, when, EFFECTS[target.selectedIndex]?.value))}
            />
            <TextInput
              aria-label={`Tools of rule ${at + 1}`}
              w="10rem"
              placeholder="github/*"
              required
              value={tool}
              onChange={({ target }) => replace(at, ruleOf(target.value, when, then))}
            />
            <TextInput
              flex="1 1 10rem"
              aria-label={`Condition of rule ${at + 1}`}
              placeholder="args.owner != 'acme'"
              required
              value={when}
              onChange={({ target }) => replace(at, ruleOf(tool, target.value, then))}
            />
            <Button variant="default" aria-label={`Remove rule ${at + 1}`} onClick={() => replace(at)}>
              Remove
            </Button>
          </Group>
        ))}
        <Group>
          <Button variant="default" size="xs" onClick={() => onChange([...rules, ruleOf("", "")])}>
            Add a rule
          </Button>
        </Group>
      </Stack>
    </Fieldset>
  );
}
