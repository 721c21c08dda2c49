import { Button, Group, Paper, Stack, Text, TextInput } from "@mantine/core";
import { useDebouncedValue } from "@mantine/hooks";
import { type ReactNode, useState } from "react";
import { api, useApiQuery } from "../../api/client.ts";
import { ErrorAlert } from "../../components/error-alert.tsx";
import { EmptyState, Loaded } from "../../components/page.tsx";
import { Muted } from "../../components/text.tsx";
import { type RegistryEntry, RegistryEntryForm } from "./registry-entry.tsx";

export function FromRegistry(): ReactNode {
  const [typed, setTyped] = useState("");
  const [q] = useDebouncedValue(typed.trim(), 400);
  const found = useApiQuery(["registry", q], () => api.registry.$get({ query: { q } }), {
    staleTime: 60_000,
  });
  const bundled = useApiQuery(
    ["registry", q, "bundled"],
    () => api.registry.$get({ query: { q, source: "bundled" } }),
    {
      staleTime: 60_000,
      enabled: q !== "",
    },
  );
  const isSearching = found.isPending && q !== "";
  const [chosen, choose] = useState<RegistryEntry>();
  if (chosen) return <RegistryEntryForm entry={chosen} onBack={() => choose(undefined)} />;
  return (
    <Stack gap="xs">
      <TextInput
        type="search"
        aria-label="Search the registry"
        placeholder="Search the registry"
        value={typed}
        onChange={({ target }) => setTyped(target.value)}
      />
      <Loaded from={isSearching ? bundled : found}>
        {({ entries, problem }) => (
          <>
            <ErrorAlert error={problem} retry={found.refetch} />
            {entries.length === 0 && !problem && !isSearching && <EmptyState>No server matches.</EmptyState>}
            {entries.map((entry) => (
              <Paper key={entry.id} p="sm">
                <Group justify="space-between" wrap="nowrap">
                  <div style={{ overflowWrap: "anywhere" }}>
                    <Text size="sm" fw={600}>
                      {entry.id}
                    </Text>
                    <Muted size="xs">{entry.description}</Muted>
                  </div>
                  <Button
                    variant="default"
                    size="xs"
                    flex="none"
                    aria-label={`Choose ${entry.id}`}
                    onClick={() => choose(entry)}
                  >
                    Choose
                  </Button>
                </Group>
              </Paper>
            ))}
          </>
        )}
      </Loaded>
      <div role="status">{isSearching && <Muted size="xs">Searching the registry…</Muted>}</div>
    </Stack>
  );
}
