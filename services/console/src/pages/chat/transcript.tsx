import { Paper, Stack, Text } from "@mantine/core";
import type { ShownMessage } from "@toolyard/gateway/features/chat/shown-messages.ts";
import { Fragment, lazy, type ReactNode, Suspense, useEffect, useRef } from "react";
import { truncateForDisplay } from "../../results/truncate.ts";
import { CallCard } from "./call-card.tsx";

const Markdown = lazy(() => import("./markdown.tsx"));
const WRAPPED_TEXT = { whiteSpace: "pre-wrap" } as const;
const NEAR_END_PX = 40;

interface TranscriptProps {
  chatId: string;
  messages: ShownMessage[];
  isBusy: boolean;
  /** What follows the messages. */
  children: ReactNode;
}

/** It follows a growing answer, unless the reader has scrolled up. */
export function Transcript({ chatId, messages, isBusy, children }: TranscriptProps): ReactNode {
  const [scroller, content] = [useRef<HTMLDivElement>(null), useRef<HTMLDivElement>(null)];
  const place = useRef({ isFollowing: true, top: 0 });
  useEffect(() => {
    const observer = new ResizeObserver(
      () => place.current.isFollowing && scroller.current?.scrollTo(0, scroller.current.scrollHeight),
    );
    if (content.current) observer.observe(content.current);
    return () => observer.disconnect();
  }, [content, scroller]);
  function onScroll({
    currentTarget: { scrollHeight, scrollTop, clientHeight },
  }: {
    currentTarget: HTMLElement;
  }): void {
    const isAtEnd = scrollHeight - scrollTop - clientHeight < NEAR_END_PX;
    const { isFollowing, top } = place.current;
    place.current = { isFollowing: isAtEnd || (isFollowing && scrollTop >= top), top: scrollTop };
  }

  return (
    <div
      ref={scroller}
      className="transcript"
      role="log"
      aria-label="The conversation"
      aria-busy={isBusy}
      // biome-ignore lint/a11y/noNoninteractiveTabindex: it scrolls, which a keyboard must be able to do.
      tabIndex={0}
      onScroll={onScroll}
    >
      <Stack ref={content}>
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
