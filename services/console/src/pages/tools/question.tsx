import { Anchor, Button, Group, Paper, Stack, Text } from "@mantine/core";
import { type ReactNode, useId, useState } from "react";
import { type JsonObject, objectOf, stringOf } from "../../api/json.ts";
import { SchemaFields } from "./fields.tsx";

export interface PendingQuestion {
  id: number;
  question: JsonObject;
  answer(reply: JsonObject): void;
}

export function Question({ question, answer }: PendingQuestion): ReactNode {
  const { message, mode, url, requestedSchema } = question;
  const [content, setContent] = useState<JsonObject>({});
  const name = useId();
  const schema = objectOf(requestedSchema);
  const link = stringOf(url);
  return (
    <Paper p="md" role="group" aria-label="The server's question">
      <Stack>
        <Text size="sm">
          <b>The server asks:</b> {stringOf(message)}
        </Text>
        {mode !== "url" && <SchemaFields name={name} schema={schema} value={content} onChange={setContent} />}
        {/^https?:\/\//.test(link) && (
          <Anchor href={link} target="_blank" rel="noreferrer" size="sm">
            {link}
          </Anchor>
        )}
        <Group justify="flex-end">
          <Button variant="default" onClick={() => answer({ action: "decline" })}>
            Decline
          </Button>
          <Button onClick={() => answer({ action: "accept", ...(mode !== "url" && { content }) })}>
            Answer
          </Button>
        </Group>
      </Stack>
    </Paper>
  );
}
