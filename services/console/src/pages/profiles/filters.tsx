import {
  Button,
  Fieldset,
  Group,
  NativeSelect,
  SimpleGrid,
  Stack,
  TagsInput,
  TextInput,
} from "@mantine/core";
import type { ReactNode } from "react";
import type { Profile } from "../../api/queries.ts";

export type Filters = NonNullable<Profile["filters"]>;
type Pattern = NonNullable<Filters["patterns"]>[number];

const ACTIONS = [
  { value: "mask", label: "Mask" },
  { value: "prompt", label: "Hold for approval" },
  { value: "deny", label: "Refuse" },
] as const;

export function describeFilters({ secrets, patterns = [], webhooks = [] }: Filters = {}): string[] {
  return [
    ...(secrets ? [`${secrets} credentials`] : []),
    ...patterns.map(({ regex, then }) => `${then} text that matches ${regex}`),
    ...webhooks.map((name) => `ask the webhook ${name}`),
  ];
}

/** A profile with an empty `filters` would still count as one that has filters. */
export function withoutEmptyParts(filters: Filters): Filters | undefined {
  const parts = Object.entries(filters).filter(([, part]) => part?.length);
  return parts.length > 0 ? Object.fromEntries(parts) : undefined;
}

function actionOf(value: string): Pattern["then"] | undefined {
  return ACTIONS.find((action) => action.value === value)?.value;
}

function patternOf(name: string, regex: string, then: Pattern["then"] = "mask"): Pattern {
  return { name, regex, then };
}

export function FilterChoice(props: { filters: Filters; onChange(filters: Filters): void }): ReactNode {
  const { filters, onChange } = props;
  const { secrets = "", patterns = [], webhooks = [] } = filters;
  const setPatterns = (changed: Pattern[]): void => onChange({ ...filters, patterns: changed });
  return (
    <Fieldset legend="Filters on arguments and results">
      <Stack gap="xs">
        <SimpleGrid cols={{ base: 1, sm: 2 }}>
          <NativeSelect
            label="Credentials"
            description="Tokens, keys and passwords in URLs."
            data={[{ value: "", label: "Let through" }, ...ACTIONS]}
            value={secrets}
            onChange={({ target }) => onChange({ ...filters, secrets: actionOf(target.value) })}
          />
          <TagsInput
            label="Webhooks"
            description="Names from filter_webhooks in config.yaml."
            value={webhooks}
            onChange={(names) => onChange({ ...filters, webhooks: names })}
          />
        </SimpleGrid>
        {[...patterns.entries()].map(([at, pattern]) => (
          <PatternRow
            key={at}
            label={`pattern ${at + 1}`}
            pattern={pattern}
            replaceWith={(...by) => setPatterns([...patterns.slice(0, at), ...by, ...patterns.slice(at + 1)])}
          />
        ))}
        <Group>
          <Button variant="default" size="xs" onClick={() => setPatterns([...patterns, patternOf("", "")])}>
            Add a pattern
          </Button>
        </Group>
      </Stack>
    </Fieldset>
  );
}

function PatternRow(props: {
  label: string;
  pattern: Pattern;
  replaceWith(...by: Pattern[]): void;
}): ReactNode {
  const { label, pattern, replaceWith } = props;
  const { name, regex, then } = pattern;
  return (
    <Group gap="xs">
      <NativeSelect
        aria-label={`Effect of ${label}`}
        data={ACTIONS}
        value={then}
        onChange={({ target }) => replaceWith(patternOf(name, regex, actionOf(target.value)))}
      />
      <TextInput
        aria-label={`Label of ${label}`}
        w="10rem"
        placeholder="employee-id"
        required
        value={name}
        onChange={({ target }) => replaceWith({ ...pattern, name: target.value })}
      />
      <TextInput
        flex="1 1 10rem"
        aria-label={`Expression of ${label}`}
        placeholder="EMP-\d{6}"
        required
        value={regex}
        onChange={({ target }) => replaceWith({ ...pattern, regex: target.value })}
      />
      <Button variant="default" aria-label={`Remove ${label}`} onClick={() => replaceWith()}>
        Remove
      </Button>
    </Group>
  );
}
