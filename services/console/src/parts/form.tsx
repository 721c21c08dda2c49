import { Button, Group, Stack } from "@mantine/core";
import type { UseMutationResult } from "@tanstack/react-query";
import type { ReactNode } from "react";
import { Problem } from "./problem.tsx";

/** A form's fields by name. One that is left empty is absent. */
export type Fields = Record<string, string | undefined>;

interface FormProps {
  change: Pick<UseMutationResult<unknown, Error, Fields>, "mutate" | "error" | "isPending">;
  verb: string;
  children: ReactNode;
}

export function Form({ change, verb, children }: FormProps): ReactNode {
  return (
    <form
      onSubmit={(event) => {
        event.preventDefault();
        const entries = [...new FormData(event.currentTarget)].map(([name, value]) => [
          name,
          String(value).trim(),
        ]);
        change.mutate(Object.fromEntries(entries.filter(([, value]) => value)));
      }}
    >
      <Stack>
        {children}
        <Problem error={change.error} />
        <Group justify="flex-end" className="submit">
          <Button type="submit" loading={change.isPending}>
            {verb}
          </Button>
        </Group>
      </Stack>
    </form>
  );
}
