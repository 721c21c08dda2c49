import { Button, Group, Stack, Textarea } from "@mantine/core";
import type { KeyboardEvent, ReactNode } from "react";
import { api, useApiMutation } from "../../api/client.ts";
import { createStore, useStore } from "../../api/store.ts";
import { ErrorAlert } from "../../components/error-alert.tsx";

/** The unsent message of each chat, by its id. A new chat has the empty id. */
const drafts = createStore<ReadonlyMap<string, string>>(new Map());

interface ComposerProps {
  chatId: string;
  isAnswering: boolean;
  isSending: boolean;
  /** Calls `onSent` once the gateway has the message. Until then, the text stays in the box. */
  send(message: string, onSent: () => void): void;
}

export function Composer({ chatId, isAnswering, isSending, send }: ComposerProps): ReactNode {
  const draft = useStore(drafts).get(chatId) ?? "";
  const stop = useApiMutation(() => api.chats[":id"].stop.$post({ param: { id: chatId } }));
  const changeDraft = (change: (text: string) => string): void =>
    drafts.set((all) => new Map(all).set(chatId, change(all.get(chatId) ?? "")));

  function submit(): void {
    if (!isAnswering && !isSending && draft.trim())
      send(draft, () => changeDraft((text) => (text.startsWith(draft) ? text.slice(draft.length) : text)));
  }
  function onKeyDown(event: KeyboardEvent): void {
    if (event.key !== "Enter" || event.shiftKey || event.nativeEvent.isComposing) return;
    event.preventDefault();
    submit();
  }
  return (
    <Stack gap="xs">
      <ErrorAlert error={stop.error} />
      <Group gap="xs" align="flex-end" wrap="nowrap">
        <Textarea
          flex={1}
          aria-label="Message"
          placeholder="Enter sends, and Shift+Enter starts a line"
          autosize
          minRows={2}
          maxRows={8}
          value={draft}
          onChange={({ target }) => changeDraft(() => target.value)}
          onKeyDown={onKeyDown}
        />
        <Button
          w="5rem"
          px={0}
          variant={isAnswering ? "default" : undefined}
          loading={isSending}
          onClick={isAnswering ? () => stop.mutate() : submit}
        >
          {isAnswering ? "Stop" : "Send"}
        </Button>
      </Group>
    </Stack>
  );
}
