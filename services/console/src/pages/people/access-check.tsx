import { Button, List, Stack, Text, Textarea, TextInput } from "@mantine/core";
import { useMutation } from "@tanstack/react-query";
import type { ReactNode } from "react";
import { api, bodyOf } from "../../api/client.ts";
import { objectOf, parseJson } from "../../api/json.ts";
import { ErrorAlert } from "../../components/error-alert.tsx";
import { Muted } from "../../components/text.tsx";

const VERDICTS = {
  allow: "Allowed",
  deny: "Denied",
  prompt: "Allowed once a person approves",
  auto: "Allowed once the guardian approves",
  depends: "It depends on the arguments",
};

/** Says whether a person may call a tool, and by which rules. The form stays, for the next question. */
export function AccessCheck({ user }: { user: string }): ReactNode {
  const check = useMutation({
    async mutationFn(form: FormData) {
      const [tool = "", args] = ["tool", "arguments"].map((name) => `${form.get(name)}`.trim());
      if (args && !args.startsWith("{")) throw new Error("The arguments must be one JSON object.");
      const json = { user, tool, arguments: args ? objectOf(parseJson(args)) : undefined };
      return bodyOf(api.access.explain.$post({ json }));
    },
  });
  return (
    <form
      data-disposable
      onSubmit={(event) => {
        event.preventDefault();
        check.mutate(new FormData(event.currentTarget));
      }}
    >
      <Stack>
        <TextInput name="tool" label="Tool" placeholder="github/delete_repo" required data-autofocus />
        <Textarea name="arguments" label="Arguments" description="JSON to try the rules on, if you like." />
        <Button type="submit" loading={check.isPending}>
          Check
        </Button>
        <ErrorAlert error={check.error} />
        {check.data && (
          <div role="status">
            <Text fw={700}>{VERDICTS[check.data.verdict]}</Text>
            <List size="sm">
              {[...new Set(check.data.reasons.map(({ text }) => text))].map((text) => (
                <List.Item key={text}>{text}</List.Item>
              ))}
            </List>
            <Muted>{check.data.note}</Muted>
          </div>
        )}
      </Stack>
    </form>
  );
}
