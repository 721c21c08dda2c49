import { Paper, Stack, Text } from "@mantine/core";
import type { ShownMessage } from "@toolyard/gateway/features/chat/shown-messages.ts";
import { Fragment, lazy, type ReactNode, Suspense } from "react";
import { truncateForDisplay } from "../../results/truncate.ts";
import { CallCard } from "./call-card.tsx";

const Markdown = lazy(() => import("./markdown.tsx"));
const WRAPPED_TEXT = { whiteSpace: "pre-wrap" } as const;

interface TranscriptProps {
  chatId: string;
  messages: ShownMessage[];
  isBusy: boolean;
  /** What follows the messages. */
  children: ReactNode;
}

/** It follows a growing answer, unless the reader has scrolled up. */
export function Transcript({ chatId, messages, isBusy, children }: TranscriptProps): ReactNode {
  return (
    <div
      className="transcript"
      role="log"
      aria-label="The conversation"
      aria-busy={isBusy}
      // biome-ignore lint/a11y/noNoninteractiveTabindex: it scrolls, which a keyboard must be able to do.
      tabIndex={0}
    >
      <Stack mb="auto">
        {messages.map(({ role, text, calls }, index) =>
          role === "user" ? (
            <Paper
              key={index}
              px="md"
              py="xs"
              ml="auto"
              maw="85%"
              bg="var(--mantine-primary-color-light)"
              style={WRAPPED_TEXT}
            >
              {truncateForDisplay(text)}
            </Paper>
          ) : (
            <Fragment key={index}>
              {text && (
                <Suspense fallback={<Text style={WRAPPED_TEXT}>{text}</Text>}>
                  <Markdown text={text} />
                </Suspense>
              )}
              {calls.map((call) => (
                <CallCard key={call.id} chatId={chatId} call={call} />
              ))}
            </Fragment>
          ),
        )}
        {children}
      </Stack>
    </div>
  );
}
