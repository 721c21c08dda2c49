import { Button, Paper, Stack, Tabs, Text } from "@mantine/core";
import { type ReactNode, useState } from "react";
import { api, BASE, bodyOf, useChange } from "../../api.ts";
import { Problem } from "../../parts/problem.tsx";
import { Copyable } from "../../parts/text.tsx";
import { useCan } from "../../reads.ts";
import { snippetsFor } from "./snippets.ts";

/** A tab's value goes into element ids, which may hold no space. */
const idOf = encodeURIComponent;

export function Connect(): ReactNode {
  const [client, setClient] = useState("Claude Code");
  const create = useChange(() => bodyOf(api.tokens.$post({ json: { scopes: ["call"], label: client } })));
  const canCreate = useCan("approve");
  const snippets = Object.entries(snippetsFor(BASE, create.data?.token ?? "YOUR_TOKEN"));
  return (
    <Paper p="md">
      <Tabs
        value={idOf(client)}
        onChange={(id) => id && setClient(decodeURIComponent(id))}
        keepMounted={false}
      >
        <Tabs.List>
          {snippets.map(([name]) => (
            <Tabs.Tab key={name} value={idOf(name)}>
              {name}
            </Tabs.Tab>
          ))}
        </Tabs.List>
        {snippets.map(([name, { place, text }]) => (
          <Tabs.Panel key={name} value={idOf(name)} pt="md">
            <Stack gap="xs">
              <Text size="sm" c="dimmed">
                {place} {create.data && "Its token can call tools and nothing else, and is not shown again."}
              </Text>
              <Problem
                error={create.error ?? create.data?.warnings.map((warning) => new Error(warning))[0]}
              />
              <Copyable text={text}>
                {canCreate && !create.data && (
                  <Button size="xs" loading={create.isPending} onClick={() => create.mutate()}>
                    Fill in a new token
                  </Button>
                )}
              </Copyable>
            </Stack>
          </Tabs.Panel>
        ))}
      </Tabs>
    </Paper>
  );
}
