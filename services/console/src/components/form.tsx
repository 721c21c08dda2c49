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
        change.mutate(valuesOf(event.currentTarget));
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

/** Values are trimmed, except that a field with `data-verbatim` keeps a text of several lines as it is. */
function valuesOf(form: HTMLFormElement): FormValues {
  const verbatim = [...form.querySelectorAll("[data-verbatim]")].map((field) => field.getAttribute("name"));
  const entries = [...new FormData(form)].map(([name, value]) => {
    const trimmed = `${value}`.trim();
    return [name, verbatim.includes(name) && trimmed.includes("\n") ? value : trimmed];
  });
  return Object.fromEntries(entries.filter(([, text]) => text));
}
