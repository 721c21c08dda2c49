import { Paper, Stack, Text } from "@mantine/core";
import { memo, type ReactNode } from "react";
import { pretty } from "../../json.ts";
import { Block } from "../../parts/text.tsx";
import { Html, looksLikeHtml } from "../../results/html.tsx";
import { Result } from "../../results/result.tsx";
import type { CallItem, Item } from "./conversation.ts";

const WRITTEN = { whiteSpace: "pre-wrap", overflowWrap: "anywhere" } as const;

export function Transcript({ items, isAnswering }: { items: Item[]; isAnswering: boolean }): ReactNode {
  return (
    <Stack role="log" aria-label="The conversation" aria-busy={isAnswering}>
      {items.map((item, index) => {
        if (item.type === "call")
          return <Call key={index} call={item} isLive={isAnswering && index === items.length - 1} />;
        if (item.type === "text")
          return (
            <Text key={index} style={WRITTEN}>
              {item.text}
            </Text>
          );
        return (
          <Paper
            key={index}
            px="md"
            py="xs"
            ml="auto"
            maw="85%"
            bg="var(--mantine-primary-color-light)"
            style={WRITTEN}
          >
            {item.text}
          </Paper>
        );
      })}
    </Stack>
  );
}

const Call = memo(({ call, isLive }: { call: CallItem; isLive: boolean }): ReactNode => {
  const title = call.server === undefined ? call.name : `${call.server}/${call.originalName}`;
  return (
    <Paper component="article" aria-label={title} p="sm">
      <Stack gap="xs">
        <details>
          <Text component="summary" size="sm" fw={600} style={WRITTEN}>
            {title}
          </Text>
          <Block>{pretty(call.arguments)}</Block>
        </details>
        {Object.entries(call.arguments).map(
          ([name, value]) =>
            typeof value === "string" && looksLikeHtml(value) && <Html key={name} source={value} />,
        )}
        {call.result ? (
          <Result result={call.result} />
        ) : (
          <Text size="sm" c="dimmed" style={WRITTEN}>
            {isLive ? (call.progress ?? "Running…") : "It was stopped, and may have had an effect."}
          </Text>
        )}
      </Stack>
    </Paper>
  );
});
