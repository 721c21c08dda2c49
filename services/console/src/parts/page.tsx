import { Group, Paper, Skeleton, Stack, Text, Title } from "@mantine/core";
import { useDocumentTitle } from "@mantine/hooks";
import type { UseQueryResult } from "@tanstack/react-query";
import type { ReactNode } from "react";
import { Problem } from "./problem.tsx";

interface Heading {
  title: string;
  about?: string;
  action?: ReactNode;
  children: ReactNode;
}

export function Page({ title, ...rest }: Heading): ReactNode {
  useDocumentTitle(`${title} · Toolyard`);
  return (
    <Stack maw="76rem" mx="auto">
      <Section order={1} title={title} {...rest} />
    </Stack>
  );
}

export function Section({
  order = 2,
  title,
  about,
  action,
  children,
}: Heading & { order?: 1 | 2 }): ReactNode {
  return (
    <Stack component="section" gap={order === 1 ? "lg" : "sm"}>
      <Group justify="space-between" align="flex-end" gap="sm">
        <div>
          <Title order={order}>{title}</Title>
          {about && (
            <Text c="dimmed" size="sm">
              {about}
            </Text>
          )}
        </div>
        {action}
      </Group>
      {children}
    </Stack>
  );
}

/** What was last read stays on the page while it cannot be read again. */
export function Loaded<Data>({
  from,
  children,
}: {
  from: UseQueryResult<Data>;
  children(data: Data): ReactNode;
}): ReactNode {
  if (from.isPending) return <Skeleton h="8rem" role="status" aria-label="Loading" />;
  return (
    <>
      <Problem error={from.error} retry={from.refetch} />
      {from.data !== undefined && children(from.data)}
    </>
  );
}

export function Empty({ children }: { children: ReactNode }): ReactNode {
  return (
    <Paper p="xl">
      <Text c="dimmed" size="sm" ta="center">
        {children}
      </Text>
    </Paper>
  );
}
