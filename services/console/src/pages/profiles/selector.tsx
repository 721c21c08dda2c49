import { ActionIcon, Button, Checkbox, Group, Stack, Text } from "@mantine/core";
import { DrawingPinFilledIcon, DrawingPinIcon } from "@radix-ui/react-icons";
import { type ReactNode, useMemo } from "react";
import { type ListedTool, useTools } from "../../api/queries.ts";
import { Loaded } from "../../components/page.tsx";
import { count, Muted } from "../../components/text.tsx";
import { ToolList } from "../../components/tool-list.tsx";
import { allowedBy, allowsWholeServer, patternOf, type Rules, withTools } from "./rules.ts";

const CHARACTERS_PER_TOKEN = 4;

interface SelectorProps {
  /** Only a profile's rules have `pins`. */
  rules: Rules & { pins?: string[] };
  onChange(changes: Partial<Rules & { pins: string[] }>): void;
}

export function ToolSelector(props: SelectorProps): ReactNode {
  return <Loaded from={useTools()}>{({ tools }) => <ToolChecklist tools={tools} {...props} />}</Loaded>;
}

function ToolChecklist({ tools, rules, onChange }: SelectorProps & { tools: ListedTool[] }): ReactNode {
  const { allow, deny, pins } = rules;
  const sizes = useMemo(() => new Map(tools.map((tool) => [tool, JSON.stringify(tool).length])), [tools]);
  const on = useMemo(() => new Set(tools.filter(allowedBy({ allow, deny }))), [tools, allow, deny]);
  const pinned = useMemo(
    () => new Set([...on].filter(allowedBy({ allow: pins ?? [], deny: [] }))),
    [on, pins],
  );
  const costOf = (some: Set<ListedTool>): string =>
    `about ${count(Math.round([...some].reduce((sum, tool) => sum + (sizes.get(tool) ?? 0), 0) / CHARACTERS_PER_TOKEN), "token")}`;
  function switched(server: string, chosen: ListedTool[], isOn: boolean): Rules {
    const all = tools.filter((tool) => tool.server === server);
    return withTools({ allow, deny }, chosen, all, isOn);
  }

  function togglePin(tool: ListedTool): void {
    const pattern = patternOf(tool);
    onChange({
      pins: pinned.has(tool) ? pins?.filter((pin) => pin !== pattern) : [...(pins ?? []), pattern],
    });
  }

  return (
    <Stack gap="xs">
      <Group justify="space-between" gap="xs">
        <Text size="sm" role="status">
          {count(on.size, "tool")}, {costOf(on)}
          {pinned.size > 0 && `; ${pinned.size} pinned, ${costOf(pinned)}`}
        </Text>
        <Group gap="xs">
          <Button variant="default" size="xs" onClick={() => onChange({ allow: ["*"], deny: [] })}>
            All
          </Button>
          <Button variant="default" size="xs" onClick={() => onChange({ allow: [] })}>
            None
          </Button>
        </Group>
      </Group>
      <ToolList
        tools={tools}
        height="18rem"
        rowPx={34}
        heading={({ server, tools: theirs }) => {
          const chosen = theirs.filter((tool) => on.has(tool)).length;
          return (
            <Group h="100%" px="sm" justify="space-between" wrap="nowrap">
              <Checkbox
                size="xs"
                fw={650}
                label={server}
                checked={chosen === theirs.length}
                indeterminate={chosen > 0 && chosen < theirs.length}
                onChange={() => onChange(switched(server, theirs, chosen === 0))}
              />
              {pins && allowsWholeServer({ allow, deny }, server) && (
                <Muted size="xs" truncate>
                  and new tools, resources, prompts
                </Muted>
              )}
            </Group>
          );
        }}
        row={(tool) => (
          <Group h="100%" pl="xl" pr="sm" justify="space-between" wrap="nowrap">
            <Checkbox
              size="xs"
              label={tool.originalName}
              checked={on.has(tool)}
              onChange={() => onChange(switched(tool.server, [tool], !on.has(tool)))}
            />
            <ActionIcon
              variant={pinned.has(tool) ? "filled" : "subtle"}
              color={pinned.has(tool) ? undefined : "gray"}
              display={pins && on.has(tool) ? undefined : "none"}
              aria-label={`Pin ${tool.originalName}`}
              aria-pressed={pinned.has(tool)}
              onClick={() => togglePin(tool)}
            >
              {pinned.has(tool) ? <DrawingPinFilledIcon /> : <DrawingPinIcon />}
            </ActionIcon>
          </Group>
        )}
      />
    </Stack>
  );
}
