import { Button, Paper, Stack, Tabs } from "@mantine/core";
import { type ReactNode, useState } from "react";
import { api, BASE, bodyOf, useApiMutation } from "../../api/client.ts";
import { useHasScope } from "../../api/queries.ts";
import { ErrorAlert } from "../../components/error-alert.tsx";
import { ScopeNeeded } from "../../components/scope-needed.tsx";
import { Copyable, Muted } from "../../components/text.tsx";
import { snippetsFor } from "./snippets.ts";

/** A tab's value goes into element ids, which may hold no space. */
const idOf = encodeURIComponent;

export function ConnectClient(): ReactNode {
  const [client, setClient] = useState("Claude Code");
  const create = useApiMutation(() =>
    bodyOf(api.tokens.$post({ json: { scopes: ["call"], label: client } })),
  );
  const [canApprove, isAdmin] = [useHasScope("approve"), useHasScope("admin")];
  const [isRefused, setRefused] = useState(false);
  const snippets = Object.entries(snippetsFor(BASE, create.data?.token));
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
        {snippets.map(([name, { command, place, text }]) => (
          <Tabs.Panel key={name} value={idOf(name)} pt="md">
            <Stack gap="xs">
              <Muted>
                {place} {create.data && "Its token can call tools and nothing else, and is not shown again."}
              </Muted>
              <ErrorAlert error={create.error} />
              <Copyable text={text}>
                {!create.data && (
                  <Button
                    size="xs"
                    loading={create.isPending}
                    onClick={() => (canApprove || isAdmin ? create.mutate() : setRefused(true))}
                  >
                    Fill in a new token
                  </Button>
                )}
              </Copyable>
              <div role="status" hidden={!isRefused}>
                {isRefused && (
                  <ScopeNeeded
                    scope="approve"
                    task="The token that you signed in with works in a client too. Making another"
                  />
                )}
              </div>
              {command && (
                <>
                  <Muted>Where the toolyard command is installed, this edits the file for you.</Muted>
                  <Copyable text={command} />
                </>
              )}
            </Stack>
          </Tabs.Panel>
        ))}
      </Tabs>
    </Paper>
  );
}
