import { Anchor, Button, Group, Paper, Stack, Text } from "@mantine/core";
import { type ReactNode, useId, useMemo, useState } from "react";
import { type JsonObject, objectOf, stringOf } from "../api/json.ts";
import { type Draft, draftOf } from "./draft.ts";
import { type Field, fieldOf } from "./field.ts";
import { FieldInput } from "./field-input.tsx";
import { focusProblem } from "./focus-problem.ts";
import { type Problems, toJson } from "./to-json.ts";

interface QuestionProps {
  /** The params of an elicitation. */
  question: JsonObject;
  /** Gets the reply as JSON text. */
  onReply(json: string): void;
}

export function Question({ question, onReply }: QuestionProps): ReactNode {
  const { message, mode, url, requestedSchema } = question;
  const field = useMemo(
    () => fieldOf({ properties: {}, ...objectOf(requestedSchema), type: "object" }),
    [requestedSchema],
  );
  const [draft, setDraft] = useState<Draft | undefined>(() => defaultsOf(field));
  const [problems, setProblems] = useState<Problems>(new Map());
  const path = useId();
  const link = stringOf(url);

  function accept(): void {
    const { json, problems: found } = toJson(field, draft, path);
    setProblems(found);
    if (json) onReply(mode === "url" ? '{"action":"accept"}' : `{"action":"accept","content":${json}}`);
    else focusProblem(found);
  }
  return (
    <Paper p="md" role="group" aria-label="The server's question">
      <Stack>
        <Text size="sm" style={{ whiteSpace: "pre-wrap" }}>
          <b>The server asks:</b> {stringOf(message)}
        </Text>
        {mode !== "url" && (
          <FieldInput
            isRequired
            field={field}
            path={path}
            draft={draft}
            problems={problems}
            onChange={setDraft}
          />
        )}
        {/^https?:\/\//.test(link) && (
          <Anchor href={link} target="_blank" rel="noreferrer" size="sm">
            {link}
          </Anchor>
        )}
        <Group justify="flex-end">
          <Button variant="default" onClick={() => onReply('{"action":"decline"}')}>
            Decline
          </Button>
          <Button onClick={accept}>Answer</Button>
        </Group>
      </Stack>
    </Paper>
  );
}

/** The specification has a client fill in a question's defaults. */
function defaultsOf(field: Field): Draft {
  const properties = field.type === "object" ? field.properties : [];
  const values = properties.map(({ name, field: inner }): [string, Draft | undefined] => {
    const { default: value } = inner().schema;
    return [name, value === undefined ? undefined : draftOf(inner(), JSON.stringify(value))];
  });
  return { type: "object", values: new Map(values), others: [] };
}
