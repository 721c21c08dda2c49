import { Button, Group, Stack } from "@mantine/core";
import type { UseMutationResult } from "@tanstack/react-query";
import type { ReactNode } from "react";
import { ErrorAlert } from "./error-alert.tsx";

/** A form's fields by name. An empty field is absent. */
export type FormValues = Record<string, string | undefined>;

interface FormProps {
  change: Pick<UseMutationResult<unknown, Error, FormValues>, "mutate" | "error" | "isPending">;
  submitLabel: string;
  children: ReactNode;
}

export function Form({ change, submitLabel, children }: FormProps): ReactNode {
  return (
    <form
      onSubmit={(event) => {
        event.preventDefault();
        const entries = [...new FormData(event.currentTarget)].map(([key, text]) => [key, `${text}`.trim()]);
        change.mutate(Object.fromEntries(entries.filter(([, text]) => text)));
      }}
    >
      <Stack>
        {children}
        <ErrorAlert error={change.error} />
        <Group justify="flex-end" className="submit">
          <Button type="submit" loading={change.isPending}>
            {submitLabel}
          </Button>
        </Group>
      </Stack>
    </form>
  );
}
