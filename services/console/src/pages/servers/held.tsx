import { Group, Stack, Text } from "@mantine/core";
import { diffLines } from "diff";
import type { ReactNode } from "react";
import { api, named, useRead } from "../../api.ts";
import { exactly } from "../../json.ts";
import { Act } from "../../parts/buttons.tsx";
import { Empty, Loaded } from "../../parts/page.tsx";
import { Block } from "../../parts/text.tsx";

export function HeldTools({ server }: { server: string }): ReactNode {
  const route = api.servers[":name"];
  return (
    <Loaded from={useRead(["held", server], () => route.held.$get(named(server)))}>
      {({ held }) => (
        <Stack>
          {held.length === 0 && <Empty>Nothing is held.</Empty>}
          {held.map(({ id, name, before, after }) => (
            <Stack key={id} gap="xs">
              <Group justify="space-between">
                <Text size="sm">
                  <b>{name}</b> is {before ? "changed" : "new"}
                </Text>
                <Act
                  label="Accept"
                  act={() => route.accept.$post({ ...named(server), json: { ids: [id] } })}
                />
              </Group>
              <Block>{difference(before ? `${exactly(before)}\n` : "", `${exactly(after)}\n`)}</Block>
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
