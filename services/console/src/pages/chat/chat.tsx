import "./chat.css";
import { Button, Fieldset, Grid, Group, NativeSelect, Paper, Stack, Text } from "@mantine/core";
import { type ReactNode, useEffect } from "react";
import { api, type BodyOf, bodyOf, queries, useApiMutation, useApiQuery } from "../../api/client.ts";
import { objectOf, stringOf } from "../../api/json.ts";
import { useHasScope } from "../../api/queries.ts";
import { createStore, useStore } from "../../api/store.ts";
import { useUrlParams } from "../../api/url-state.ts";
import { ActionButton } from "../../components/buttons.tsx";
import { ErrorAlert } from "../../components/error-alert.tsx";
import { EmptyState, Loaded, Page } from "../../components/page.tsx";
import { Muted } from "../../components/text.tsx";
import { ToolSelector } from "../profiles/selector.tsx";
import { ChatList } from "./chat-list.tsx";
import { Composer } from "./composer.tsx";
import { type StoredChat, useConversation } from "./conversation.ts";
import { Transcript } from "./transcript.tsx";

type Model = BodyOf<ReturnType<typeof api.models.$get>>["models"][number];

const UNFINISHED = new Map([
  ["cut_short", "The model stopped before the end of its answer."],
  ["step_limit", "The model reached the limit of steps. Send a message to let it go on."],
]);
const NO_MODEL_FOR_ADMIN =
  'There is no model yet. Add one under "providers" in config.yaml, and it appears here.';
const NO_MODEL = "Your profile allows no model. An admin can allow one.";

/** The open chat, with the model and tools for its next message. A new chat takes them over. */
const current = createStore<Pick<StoredChat, "model" | "tools"> & { id?: string; shownId?: string }>({
  tools: { allow: ["*"], deny: [] },
});

export function Chat(): ReactNode {
  const [params, setParams] = useUrlParams();
  // The menu's link has no id, and leads back to the chat that was open.
  const { id: lastId } = useStore(current);
  const id = params.id ?? lastId;
  function open(next: string | undefined): void {
    current.set((now) => ({ ...now, id: next }));
    setParams({ id: next });
  }
  useEffect(() => {
    if (id !== lastId || id !== params.id) open(id);
  });
  const isAdmin = useHasScope("admin");
  const actions = id && (
    <Group gap="xs">
      <ActionButton
        label="Delete"
        warning="Delete this conversation?"
        action={() => api.chats[":id"].$delete({ param: { id } }).then(() => open(undefined))}
      />
      <Button variant="default" size="xs" onClick={() => open(undefined)}>
        New conversation
      </Button>
    </Group>
  );
  return (
    <Page
      title="Chat"
      about="Try your tools with a model. Its calls are yours, under the same rules."
      action={actions}
    >
      <Loaded from={useApiQuery(["profiles", "models"], () => api.models.$get())}>
        {({ models }) =>
          models.length > 0 ? (
            <Conversation id={id} models={models} onStart={open} />
          ) : (
            <EmptyState>{isAdmin ? NO_MODEL_FOR_ADMIN : NO_MODEL}</EmptyState>
          )
        }
      </Loaded>
    </Page>
  );
}

function Conversation({
  id,
  models,
  onStart,
}: {
  id?: string;
  models: Model[];
  onStart(id: string): void;
}): ReactNode {
  const { stored, messages, isAnswering, ending } = useConversation(id);
  const { model: name, tools, shownId } = useStore(current);
  const model = models.find((one) => one.name === name) ?? models[0];
  const { data: chat } = stored;
  useEffect(() => {
    if (id !== shownId && (chat || !id))
      current.set((now) => ({ ...now, shownId: id, ...(chat && { model: chat.model, tools: chat.tools }) }));
  }, [chat, id, shownId]);

  const sending = useApiMutation(async ([message, onSent]: [string, (() => void)?]) => {
    const json = { message, model: model?.name, tools, conversation: id, background: true };
    const conversation = stringOf(objectOf(await bodyOf(api.chat.$post({ json }))).conversation);
    onSent?.();
    current.set((now) => ({ ...now, shownId: conversation }));
    onStart(conversation);
    await queries.invalidateQueries({ queryKey: ["chats", conversation] });
  });
  const { unanswered, detail = UNFINISHED.get(ending?.stop ?? "") } = ending ?? {};

  return (
    <Grid>
      <Grid.Col span={{ base: 12, md: 7 }}>
        <Stack gap="xs" className="conversation">
          <Transcript key={id} chatId={id ?? ""} messages={messages} isBusy={isAnswering}>
            {!id && <EmptyState>Ask for something that your tools can do.</EmptyState>}
            {isAnswering && messages.at(-1)?.role === "user" && <Muted>Waiting for the model…</Muted>}
            <ErrorAlert error={stored.error} />
            <ErrorAlert
              error={unanswered === undefined ? detail : `That message has no answer. ${detail}`}
              retry={unanswered === undefined ? undefined : () => sending.mutate([unanswered])}
            />
          </Transcript>
          <ErrorAlert error={sending.error} />
          <Composer
            chatId={id ?? ""}
            isAnswering={isAnswering}
            isSending={sending.isPending}
            send={(...sent) => sending.mutate(sent)}
          />
        </Stack>
      </Grid.Col>
      <Grid.Col span={{ base: 12, md: 5 }}>
        <Stack>
          <ChatList current={id} />
          <Paper p="md">
            <Stack gap="sm">
              <NativeSelect
                label="Model"
                value={model?.name}
                onChange={({ target }) => current.set((now) => ({ ...now, model: target.value }))}
                data={models.map((one) => ({ value: one.name, label: `${one.name}/${one.model}` }))}
              />
              {!model?.tools && <Text size="sm">This model cannot use tools.</Text>}
              <Fieldset variant="unstyled" aria-label="Tools" disabled={!model?.tools} miw={0}>
                <ToolSelector
                  rules={tools}
                  onChange={(changes) =>
                    current.set((now) => ({ ...now, tools: { ...now.tools, ...changes } }))
                  }
                />
              </Fieldset>
            </Stack>
          </Paper>
        </Stack>
      </Grid.Col>
    </Grid>
  );
}
