import { Button, Fieldset, Grid, Group, NativeSelect, Paper, Stack, Text, Textarea } from "@mantine/core";
import { type KeyboardEvent, type ReactNode, useEffect, useRef, useState } from "react";
import { api, type BodyOf, useApiQuery } from "../../api/client.ts";
import { ErrorAlert } from "../../components/error-alert.tsx";
import { EmptyState, Loaded, Page } from "../../components/page.tsx";
import type { Rules } from "../profiles/rules.ts";
import { ToolSelector } from "../profiles/selector.tsx";
import { useConversation } from "./conversation.ts";
import { Transcript } from "./transcript.tsx";

type Model = BodyOf<ReturnType<typeof api.models.$get>>["models"][number];

export function Chat(): ReactNode {
  const [resets, setResets] = useState(0);
  return (
    <Page
      title="Chat"
      about="Try your tools with a model. Its calls are yours, under the same rules."
      action={
        <Button variant="default" onClick={() => setResets(resets + 1)}>
          New conversation
        </Button>
      }
    >
      <Loaded from={useApiQuery(["models"], () => api.models.$get())}>
        {({ models }) =>
          models.length > 0 ? (
            <Conversation key={resets} models={models} />
          ) : (
            <EmptyState>
              You have no model. An admin adds one under "providers" in config.yaml, and allows it in your
              profile.
            </EmptyState>
          )
        }
      </Loaded>
    </Page>
  );
}

function Conversation({ models }: { models: Model[] }): ReactNode {
  const [name, setName] = useState<string>();
  const model = models.find((one) => one.name === name) ?? models[0];
  const [rules, setRules] = useState<Rules>({ allow: ["*"], deny: [] });
  const [draft, setDraft] = useState("");
  const { items, sending, stop } = useConversation();
  const bottom = useRef<HTMLDivElement>(null);
  useEffect(() => {
    if (items.length > 0) bottom.current?.scrollIntoView({ block: "nearest" });
  }, [items.length]);

  function send(): void {
    if (sending.isPending || !draft.trim()) return;
    sending.mutate({ message: draft, model: model?.name, tools: rules });
    setDraft("");
  }
  function onKeyDown(event: KeyboardEvent): void {
    if (event.key !== "Enter" || event.shiftKey || event.nativeEvent.isComposing) return;
    event.preventDefault();
    send();
  }

  return (
    <Grid>
      <Grid.Col span={{ base: 12, md: 7 }}>
        <Stack>
          {items.length === 0 && <EmptyState>Ask for something that your tools can do.</EmptyState>}
          {items.length > 0 && <Transcript items={items} isBusy={sending.isPending} />}
          <ErrorAlert error={sending.error} />
          <Textarea
            aria-label="Message"
            placeholder="Enter sends, and Shift+Enter starts a line"
            autosize
            minRows={2}
            maxRows={10}
            value={draft}
            onChange={({ target }) => setDraft(target.value)}
            onKeyDown={onKeyDown}
          />
          <Group ref={bottom} justify="flex-end">
            {sending.isPending && (
              <Button variant="default" onClick={stop}>
                Stop
              </Button>
            )}
            <Button loading={sending.isPending} onClick={send}>
              Send
            </Button>
          </Group>
        </Stack>
      </Grid.Col>
      <Grid.Col span={{ base: 12, md: 5 }}>
        <Paper p="md" pos="sticky" top={72}>
          <Stack gap="sm">
            <NativeSelect
              label="Model"
              value={model?.name}
              onChange={({ target }) => setName(target.value)}
              data={models.map((one) => ({ value: one.name, label: `${one.name}/${one.model}` }))}
            />
            {!model?.tools && <Text size="sm">This model cannot use tools.</Text>}
            <Fieldset variant="unstyled" aria-label="Tools" disabled={!model?.tools} miw={0}>
              <ToolSelector rules={rules} onChange={(changes) => setRules({ ...rules, ...changes })} />
            </Fieldset>
          </Stack>
        </Paper>
      </Grid.Col>
    </Grid>
  );
}
