import { Button, CopyButton, Group, Stack } from "@mantine/core";
import type { ReactNode } from "react";

const TONES = new Map([
  ...["ready", "online", "ok", "succeeded", "approved", "signed in"].map(
    (word) => [word, "var(--good)"] as const,
  ),
  ...["starting", "running", "queued", "pending", "sign-in needed", "secret needed", "tool_error"].map(
    (word) => [word, "var(--warn)"] as const,
  ),
  ...["idle", "disabled", "unknown", "offline", "cancelled", "withdrawn", "signed out"].map(
    (word) => [word, "var(--mantine-color-dimmed)"] as const,
  ),
]);

export function Status({ of }: { of: string }): ReactNode {
  // React's types do not know custom properties.
  return (
    <span className="status" style={{ "--tone": TONES.get(of) ?? "var(--bad)" } as object}>
      {of.replaceAll("_", " ")}
    </span>
  );
}

export function When({ at }: { at: string }): ReactNode {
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

/** With `whole`, no part of it is scrolled out of sight. */
export function Block({ children, whole }: { children: ReactNode; whole?: boolean }): ReactNode {
  return (
    // biome-ignore lint/a11y/noNoninteractiveTabindex: it scrolls, which a keyboard must be able to do.
    <pre className="text" tabIndex={0} style={whole ? { maxHeight: "none" } : undefined}>
      {children}
    </pre>
  );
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
      <Block>{text}</Block>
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
