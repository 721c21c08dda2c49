import { Group, Paper, Skeleton, Stack, Title } from "@mantine/core";
import { useDocumentTitle } from "@mantine/hooks";
import type { UseQueryResult } from "@tanstack/react-query";
import type { ReactNode } from "react";
import { useWaitingCount } from "../api/queries.ts";
import { ErrorAlert } from "./error-alert.tsx";
import { Muted } from "./text.tsx";

interface SectionProps {
  order?: 1 | 2;
  title: string;
  about?: string;
  action?: ReactNode;
  children: ReactNode;
}

export function Page({ title, ...rest }: SectionProps): ReactNode {
  const waiting = useWaitingCount();
  useDocumentTitle(`${waiting ? `(${waiting}) ` : ""}${title} · Toolyard`);
  return (
    <Stack maw="76rem" mx="auto">
      <Section order={1} title={title} {...rest} />
    </Stack>
  );
}

export function Section({ order = 2, title, about, action, children }: SectionProps): ReactNode {
  return (
    <Stack component="section" gap={order === 1 ? "lg" : "sm"}>
      <Group justify="space-between" align="flex-end" gap="sm">
        <div>
          <Title order={order}>{title}</Title>
          {about && <Muted>{about}</Muted>}
        </div>
        {action}
      </Group>
      {children}
    </Stack>
  );
}

interface LoadedProps<Data> {
  from: UseQueryResult<Data>;
  children(data: Data): ReactNode;
}

/** Renders a query's data. The last data stays on the page while a refetch fails. */
export function Loaded<Data>({ from, children }: LoadedProps<Data>): ReactNode {
  if (from.isPending) return <Skeleton h="8rem" role="status" aria-label="Loading" />;
  return (
    <>
      <ErrorAlert error={from.error} retry={from.refetch} />
      {from.data !== undefined && children(from.data)}
    </>
  );
}

export function EmptyState({ children }: { children: ReactNode }): ReactNode {
  return (
    <Paper p="xl">
      <Muted ta="center">{children}</Muted>
    </Paper>
  );
}
