import { ActionIcon, Button, Checkbox, Group, Stack, Text } from "@mantine/core";
import { DrawingPinFilledIcon, DrawingPinIcon } from "@radix-ui/react-icons";
import { type ReactNode, useMemo, useRef } from "react";
import { type ListedTool, useTools } from "../../api/queries.ts";
import { Loaded } from "../../components/page.tsx";
import { count, Muted } from "../../components/text.tsx";
import { ToolList } from "../../components/tool-list.tsx";
import { patternOf, type Rules, spellingsOf, ToolRules, without } from "./rules.ts";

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
  const editor = useMemo(() => new ToolRules(tools), [tools]);
  const sizes = useMemo(() => new Map(tools.map((tool) => [tool, JSON.stringify(tool).length])), [tools]);
  const on = useMemo(
    () => new Set(editor.tools.filter(editor.allowedBy({ allow, deny }))),
    [editor, allow, deny],
  );
  const pinned = useMemo(() => new Set([...on].filter(editor.matchedBy(pins ?? []))), [editor, on, pins]);
  const broadDenials = useMemo(() => editor.broadDenials({ allow, deny }), [editor, allow, deny]);
  const isBlocked = editor.matchedBy(broadDenials);
  const deniedHere = useRef(new Set<string>());
  const costOf = (some: Set<ListedTool>): string =>
    `about ${count(Math.round([...some].reduce((sum, tool) => sum + (sizes.get(tool) ?? 0), 0) / CHARACTERS_PER_TOKEN), "token")}`;

  function apply(changed: Rules): void {
    for (const pattern of without(changed.deny, deny)) deniedHere.current.add(pattern);
    onChange(changed);
  }

  /** Switches what the search found, or else everything. A profile keeps the denials that were not made here. */
  function switchMany(found: ListedTool[] | undefined, isOn: boolean): void {
    const kept = pins ? without(deny, deniedHere.current) : [];
    const isKept = editor.matchedBy(kept);
    if (found) apply(editor.withTools(rules, isOn ? found.filter((tool) => !isKept(tool)) : found, isOn));
    else apply(isOn ? { allow: ["*"], deny: kept } : { allow: [], deny: kept });
  }

  function togglePin(tool: ListedTool): void {
    const others = without(pins ?? [], spellingsOf(tool));
    onChange({ pins: pinned.has(tool) ? others : [...others, patternOf(tool)] });
  }

  return (
    <Stack gap="xs">
      <Text size="sm" role="status">
        {count(on.size, "tool")}, {costOf(on)}
        {pinned.size > 0 && `; ${pinned.size} pinned, ${costOf(pinned)}`}
      </Text>
      <ToolList
        tools={tools}
        height="18rem"
        rowPx={34}
        actions={(found) => (
          <>
            <Button variant="default" onClick={() => switchMany(found, true)}>
              All
            </Button>
            <Button variant="default" onClick={() => switchMany(found, false)}>
              None
            </Button>
          </>
        )}
        heading={({ server, tools: theirs }, isFiltered) => {
          const chosen = theirs.filter((tool) => on.has(tool)).length;
          const isCovered = editor.covers(rules, server);
          const isOff = chosen === 0 && (isFiltered || !isCovered);
          return (
            <Group h="100%" px="sm" justify="space-between" wrap="nowrap">
              <Checkbox
                size="xs"
                fw={650}
                label={server}
                checked={chosen === theirs.length}
                indeterminate={!isOff && chosen < theirs.length}
                onChange={() =>
                  isFiltered ? switchMany(theirs, isOff) : apply(editor.withServer(rules, server, isOff))
                }
              />
              {pins && isCovered && (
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
              disabled={isBlocked(tool)}
              onChange={() => apply(editor.withTools(rules, [tool], !on.has(tool)))}
            />
            {isBlocked(tool) && (
              <Muted size="xs" truncate>
                denied by {broadDenials.find((pattern) => editor.matchedBy([pattern])(tool))}
              </Muted>
            )}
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
