import { Button, Group, Paper, Stack, Text, TextInput } from "@mantine/core";
import { useDebouncedValue } from "@mantine/hooks";
import { type ReactNode, useState } from "react";
import { api, useChange, useRead } from "../../api.ts";
import { exactly } from "../../json.ts";
import { type Fields, Form } from "../../parts/form.tsx";
import { Empty, Loaded } from "../../parts/page.tsx";
import { Problem } from "../../parts/problem.tsx";
import { Block } from "../../parts/text.tsx";
import { add } from "./save.ts";

export function FromRegistry({ onDone }: { onDone(): void }): ReactNode {
  const [typed, setTyped] = useState("");
  const [q] = useDebouncedValue(typed.trim(), 400);
  const found = useRead(["registry", q], () => api.registry.$get({ query: { q } }), { staleTime: 60_000 });
  const [chosen, choose] = useState<NonNullable<typeof found.data>["entries"][number]>();
  const change = useChange(({ name = "" }: Fields) => add(name, chosen?.definition ?? {}), onDone);
  if (chosen) {
    return (
      <Form change={change} verb="Add">
        <Button variant="default" size="xs" w="fit-content" onClick={() => choose(undefined)}>
          Back to the list
        </Button>
        <TextInput name="name" label="Name" defaultValue={chosen.name} required />
        <Text size="sm">Toolyard will use this. Add it only if you trust {chosen.id}.</Text>
        <Block whole>{exactly(chosen.definition)}</Block>
        {chosen.variables.map(({ name, description }) => (
          <Text key={name} size="sm">
            Set <b>{name}</b> in Toolyard's environment. {description}
          </Text>
        ))}
      </Form>
    );
  }
  return (
    <Stack gap="xs">
      <TextInput
        type="search"
        aria-label="Search the registry"
        placeholder="Search the registry"
        value={typed}
        onChange={({ target }) => setTyped(target.value)}
      />
      <Loaded from={found}>
        {({ entries, problem }) => (
          <>
            <Problem error={problem === undefined ? undefined : new Error(problem)} retry={found.refetch} />
            {entries.length === 0 && !problem && <Empty>No server matches.</Empty>}
            {entries.map((entry) => (
              <Paper key={entry.id} p="sm">
                <Group justify="space-between" wrap="nowrap">
                  <div style={{ overflowWrap: "anywhere" }}>
                    <Text size="sm" fw={600}>
                      {entry.id}
                    </Text>
                    <Text size="xs" c="dimmed">
                      {entry.description}
                    </Text>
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
    </Stack>
  );
}
