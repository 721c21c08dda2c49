import { Paper, Text } from "@mantine/core";
import { type ReactNode, useMemo } from "react";
import { useTools } from "../../api/queries.ts";
import { type Approvers, describeApprovers } from "./approvers.tsx";
import { type ArgumentRule, describeRule } from "./argument-rules.tsx";
import { describeFilters, type Filters } from "./filters.tsx";
import { type Rules, type Tool, ToolRules, without } from "./rules.ts";
import { summarise } from "./summarise.ts";

const MAX_SHOWN = 6;

/** A profile's patterns, with those that need approval in a list for each mode. */
export interface PatternLists extends Rules {
  prompt: string[];
  auto: string[];
  rules?: ArgumentRule[];
  approvers?: Approvers;
  filters?: Filters;
  scripts?: boolean;
}

/** Says what saving would let a profile's people do, and what it would take from them. */
export function AccessChanges({ before, after }: Record<"before" | "after", PatternLists>): ReactNode {
  const tools = useTools().data?.tools;
  const editor = useMemo(() => new ToolRules(tools ?? []), [tools]);
  const [had, has] = [accessUnder(before, editor), accessUnder(after, editor)];
  const changes = Object.entries({
    Gains: without(has, had),
    Loses: without(had, has),
    "No longer denies": without(before.deny, after.deny),
    "No longer asks a person about": without(before.prompt, after.prompt),
    "No longer asks the guardian about": without(before.auto, [...after.auto, ...after.prompt]),
    "No longer has the rule": without(
      (before.rules ?? []).map(describeRule),
      (after.rules ?? []).map(describeRule),
    ),
    "No longer has the filter": without(describeFilters(before.filters), describeFilters(after.filters)),
    "Newly allows": before.scripts === false && after.scripts !== false ? ["scripts"] : [],
    "New approvers": without(describeApprovers(after.approvers), describeApprovers(before.approvers)),
  }).filter(([, items]) => items.length > 0);
  return (
    <Paper component="section" p="sm" aria-label="What saving changes" style={{ overflowWrap: "anywhere" }}>
      {changes.length === 0 && <Text size="sm">No tool is gained or lost.</Text>}
      {changes.map(([title, items]) => (
        <Text key={title} size="sm">
          <b>{title}:</b> {summarise(items, MAX_SHOWN)}
        </Text>
      ))}
    </Paper>
  );
}

/** Everything that the rules allow, the broadest first. */
function accessUnder(rules: Rules, editor: ToolRules<Tool>): string[] {
  // Only a pattern for every server matches one with no name.
  const later = editor.covers(rules, "") ? ["servers that are added later"] : [];
  const whole = editor.servers.filter((server) => editor.covers(rules, server));
  return [
    ...later,
    ...whole.map((server) => `the new tools and resources of ${server}`),
    ...editor.tools.filter(editor.allowedBy(rules)).map(({ name }) => name),
  ];
}
