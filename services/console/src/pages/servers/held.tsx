import { Group, Stack, Text } from "@mantine/core";
import type { ReactNode } from "react";
import { api, nameParam, useApiQuery } from "../../api/client.ts";
import { escapedJson } from "../../api/json.ts";
import { ActionButton } from "../../components/buttons.tsx";
import { Diff, diffOf } from "../../components/diff.tsx";
import { EmptyState, Loaded } from "../../components/page.tsx";

export function HeldTools({ server }: { server: string }): ReactNode {
  const route = api.servers[":name"];
  return (
    <Loaded from={useApiQuery(["servers", "held", server], () => route.held.$get(nameParam(server)))}>
      {({ held }) => (
        <Stack>
          {held.length === 0 && <EmptyState>Nothing is held.</EmptyState>}
          {held.map(({ id, name, before, after }) => (
            <Stack key={id} gap="xs">
              <Group justify="space-between">
                <Text size="sm">
                  <b>{name}</b> is {before ? "changed" : "new"}
                </Text>
                <ActionButton
                  label="Accept"
                  action={() => route.accept.$post({ ...nameParam(server), json: { ids: [id] } })}
                />
              </Group>
              <Diff text={diffOf(before ? `${escapedJson(before)}\n` : "", `${escapedJson(after)}\n`)} />
            </Stack>
          ))}
        </Stack>
      )}
    </Loaded>
  );
}
