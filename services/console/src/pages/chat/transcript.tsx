import { Paper, Stack, Text } from "@mantine/core";
import { memo, type ReactNode } from "react";
import { prettyJson } from "../../api/json.ts";
import { CodeBlock, Muted } from "../../components/text.tsx";
import { HtmlPreview, looksLikeHtml } from "../../results/html.tsx";
import { Result } from "../../results/result.tsx";
import type { CallItem, TranscriptItem } from "./conversation.ts";

const WRAPPED_TEXT = { whiteSpace: "pre-wrap", overflowWrap: "anywhere" } as const;

export function Transcript({ items, isBusy }: { items: TranscriptItem[]; isBusy: boolean }): ReactNode {
  return (
    <Stack role="log" aria-label="The conversation" aria-busy={isBusy}>
      {items.map((item, index) => {
        if (item.type === "call")
          return <Call key={index} call={item} isLive={isBusy && index === items.length - 1} />;
        if (item.type === "text")
          return (
            <Text key={index} style={WRAPPED_TEXT}>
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
            style={WRAPPED_TEXT}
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
          <Text component="summary" size="sm" fw={600} style={WRAPPED_TEXT}>
            {title}
          </Text>
          <CodeBlock>{prettyJson(call.arguments)}</CodeBlock>
        </details>
        {Object.entries(call.arguments).map(
          ([name, value]) =>
            typeof value === "string" && looksLikeHtml(value) && <HtmlPreview key={name} source={value} />,
        )}
        {call.result ? (
          <Result result={call.result} />
        ) : (
          <Muted style={WRAPPED_TEXT}>
            {isLive ? (call.progress ?? "Running…") : "It was stopped, and may have had an effect."}
          </Muted>
        )}
      </Stack>
    </Paper>
  );
});
