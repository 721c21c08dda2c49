import { Group, Stack, Text } from "@mantine/core";
import { diffLines } from "diff";
import type { ReactNode } from "react";
import { api, nameParam, useApiQuery } from "../../api/client.ts";
import { escapedJson } from "../../api/json.ts";
import { ActionButton } from "../../components/buttons.tsx";
import { EmptyState, Loaded } from "../../components/page.tsx";
import { CodeBlock } from "../../components/text.tsx";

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
              <CodeBlock>
                {difference(before ? `${escapedJson(before)}\n` : "", `${escapedJson(after)}\n`)}
              </CodeBlock>
            </Stack>
          ))}
        </Stack>
      )}
    </Loaded>
  );
}

function difference(before: string, after: string): ReactNode[] {
  const whole = [
    { value: before, added: false, removed: true },
    { value: after, added: true, removed: false },
  ];
  let offset = 0;
  return (diffLines(before, after, { timeout: 500 }) ?? whole).map(({ value, added, removed }) => {
    const Tag = (added && "ins") || (removed && "del") || "span";
    offset += value.length + 1;
    return <Tag key={offset}>{value.replace(/^(?=.)/gm, { ins: "+ ", del: "- ", span: "  " }[Tag])}</Tag>;
  });
}
