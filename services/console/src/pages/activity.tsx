import { Button, SimpleGrid, Text, TextInput } from "@mantine/core";
import { useDebouncedValue } from "@mantine/hooks";
import { type ReactNode, useState } from "react";
import { api, BASE, useApiQuery } from "../api/client.ts";
import { useHasScope } from "../api/queries.ts";
import { DataTable } from "../components/data-table.tsx";
import { Loaded, Page } from "../components/page.tsx";
import { usePaging } from "../components/pager.tsx";
import { Status, Timestamp } from "../components/text.tsx";

const FILTERS = { user: "Person", server: "Server", action: "Action", outcome: "Outcome" };

export function Activity(): ReactNode {
  const [typed, setTyped] = useState<Record<string, string>>({});
  const paging = usePaging("Newer", "Older");
  const [settled] = useDebouncedValue(typed, 300);
  const filter = Object.fromEntries(Object.entries(settled).filter(([, value]) => value));
  const query = { ...filter, after: paging.after, limit: 50 };
  const page = useApiQuery(["activity", query], () => api.audit.$get({ query }));
  const download = (
    <Button
      variant="default"
      component="a"
      href={`${BASE}/api/v1/audit/export?${new URLSearchParams(filter)}`}
      download="audit.jsonl"
    >
      Export
    </Button>
  );
  return (
    <Page
      title="Activity"
      about={useHasScope("admin") ? "Who did what, newest first." : "What you have done, newest first."}
      action={download}
    >
      <SimpleGrid cols={{ base: 2, sm: 4 }} spacing="xs">
        {Object.entries(FILTERS).map(([key, label]) => (
          <TextInput
            key={key}
            aria-label={label}
            placeholder={label}
            onChange={({ target }) => {
              setTyped({ ...typed, [key]: target.value.trim() });
              paging.reset();
            }}
          />
        ))}
      </SimpleGrid>
      <Loaded from={page}>
        {({ entries, next }) => (
          <>
            <DataTable
              items={entries}
              empty="No entry matches. A filter takes a whole name, such as tools/call."
              columns={{
                When: ({ time }) => <Timestamp at={time} />,
                Who: ({ user, tokenLabel }) => labelled(user, tokenLabel),
                From: ({ address, client }) => (
                  <div>
                    {address}
                    <Text size="xs" c="dimmed" maw="12rem" truncate title={client}>
                      {client}
                    </Text>
                  </div>
                ),
                Action: ({ action }) => action,
                Subject: ({ server, subject, subjectLabel }) =>
                  labelled([...new Set([server, subject])].filter(Boolean).join("/"), subjectLabel),
                Outcome: ({ outcome }) => <Status of={outcome} />,
                Took: ({ ms }) => ms !== undefined && `${ms.toLocaleString()} ms`,
              }}
            />
            {paging.buttons(next)}
          </>
        )}
      </Loaded>
    </Page>
  );
}

function labelled(text: string, label: string | undefined): string {
  return label ? `${text} (${label})` : text;
}
