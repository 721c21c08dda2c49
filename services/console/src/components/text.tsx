import { Button, CopyButton, Group, Stack, Text, type TextProps } from "@mantine/core";
import type { ReactNode } from "react";
import { escapedJson } from "../api/json.ts";

const GOOD = ["ready", "online", "ok", "succeeded", "approved", "signed in"];
const WARN = ["starting", "running", "queued", "pending", "sign-in needed", "secret needed", "tool_error"];
const NEUTRAL = ["idle", "disabled", "unknown", "offline", "cancelled", "withdrawn", "signed out"];

function colourOf(status: string): string {
  if (NEUTRAL.includes(status)) return "var(--mantine-color-dimmed)";
  if (GOOD.includes(status)) return "var(--good)";
  return WARN.includes(status) ? "var(--warn)" : "var(--bad)";
}

/** Secondary text, which is small and dimmed. */
export function Muted(props: TextProps & { children: ReactNode }): ReactNode {
  return <Text size="sm" c="dimmed" {...props} />;
}

export function Status({ of }: { of: string }): ReactNode {
  // React's types do not know custom properties.
  return (
    <span className="status" style={{ "--tone": colourOf(of) } as object}>
      {of.replaceAll("_", " ")}
    </span>
  );
}

export function Timestamp({ at }: { at: string }): ReactNode {
  const date = new Date(at);
  const isToday = date.toDateString() === new Date().toDateString();
  return (
    <time dateTime={at} title={at}>
      {isToday
        ? date.toLocaleTimeString()
        : date.toLocaleString([], { dateStyle: "medium", timeStyle: "short" })}
    </time>
  );
}

/** Preformatted text. With `whole`, it has no height limit, so no part is scrolled out of sight. */
export function CodeBlock({ children, whole }: { children: ReactNode; whole?: boolean }): ReactNode {
  return (
    // biome-ignore lint/a11y/noNoninteractiveTabindex: it scrolls, which a keyboard must be able to do.
    <pre className="text" tabIndex={0} style={whole ? { maxHeight: "none" } : undefined}>
      {children}
    </pre>
  );
}

export function EscapedJson({ value, whole }: { value: unknown; whole?: boolean }): ReactNode {
  return <CodeBlock whole={whole}>{escapedJson(value)}</CodeBlock>;
}

export function Warnings({ texts }: { texts: string[] }): ReactNode {
  return texts.map((text) => (
    <Text key={text} size="sm" c="var(--warn)">
      {text}
    </Text>
  ));
}

export function Copy({ text }: { text: string }): ReactNode {
  return (
    <CopyButton value={text}>
      {({ copied, copy }) => (
        <Button variant="default" size="xs" onClick={copy}>
          {copied ? "Copied" : "Copy"}
        </Button>
      )}
    </CopyButton>
  );
}

export function Copyable({ text, children }: { text: string; children?: ReactNode }): ReactNode {
  return (
    <Stack gap="xs">
      <CodeBlock>{text}</CodeBlock>
      <Group justify="flex-end" gap="xs">
        {children}
        <Copy text={text} />
      </Group>
    </Stack>
  );
}

export function count(amount: number, noun: string): string {
  return `${amount.toLocaleString()} ${noun}${amount === 1 ? "" : "s"}`;
}
