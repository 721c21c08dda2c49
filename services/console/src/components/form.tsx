import { Button, Group, Stack } from "@mantine/core";
import { type ReactNode, useContext } from "react";
import { useApiMutation } from "../api/client.ts";
import { DialogContext } from "./dialog.tsx";
import { ErrorAlert } from "./error-alert.tsx";

/** A form's fields by name. An empty field is absent. */
export type FormValues = Record<string, string | undefined>;

interface FormProps<Reply> {
  submit(values: FormValues): Promise<Reply>;
  submitLabel: string;
  /** What to show in place of the form once it has succeeded. Without this, its dialog closes. */
  showReply?(reply: Reply): ReactNode;
  /** What to read before submitting. It stays in sight with the button, as does an error. */
  summary?: ReactNode;
  children: ReactNode;
}

export function Form<Reply>(props: FormProps<Reply>): ReactNode {
  const { submit, submitLabel, showReply, summary, children } = props;
  const dialog = useContext(DialogContext);
  const change = useApiMutation(submit, showReply ? dialog.markSaved : dialog.close);
  const reply = change.data && showReply?.(change.data);
  if (reply) return reply;
  return (
    <form
      onSubmit={(event) => {
        event.preventDefault();
        if (change.isPending) return;
        const entries = [...new FormData(event.currentTarget)].map(([key, text]) => [key, `${text}`.trim()]);
        change.mutate(Object.fromEntries(entries.filter(([, text]) => text)));
      }}
    >
      <Stack>
        {children}
        <Stack gap="xs" className="submit">
          {summary}
          <ErrorAlert error={change.error} />
          <Group justify="flex-end">
            <Button type="submit" loading={change.isPending}>
              {submitLabel}
            </Button>
          </Group>
        </Stack>
      </Stack>
    </form>
  );
}
