import { Stack } from "@mantine/core";
import type { ReactNode } from "react";
import { useHasScope, useServers } from "../../api/queries.ts";
import { DialogButton } from "../../components/buttons.tsx";
import { EmptyState, Loaded, Page } from "../../components/page.tsx";
import { SearchedList } from "../../components/searched-list.tsx";
import { AddServer } from "./add.tsx";
import { useSignIns } from "./credentials.tsx";
import { ServerCard } from "./server-card.tsx";

const NONE_ADDED = "There are no servers yet. Add one, or paste your client's config.";
const NONE_ALLOWED = "Your profile allows no server. Ask an admin.";

export function Servers(): ReactNode {
  const isAdmin = useHasScope("admin");
  const signIns = useSignIns();
  return (
    <Page
      title="Servers"
      about="The MCP servers behind this gateway."
      action={
        isAdmin && (
          <DialogButton label="Add a server">
            <AddServer />
          </DialogButton>
        )
      }
    >
      <Loaded from={useServers()}>
        {({ servers }) => {
          // A node has a page of its own.
          const shown = servers.filter(({ node, held }) => !node || held);
          if (shown.length === 0) return <EmptyState>{isAdmin ? NONE_ADDED : NONE_ALLOWED}</EmptyState>;
          return (
            <SearchedList
              label="Search by name, description or state"
              items={shown}
              textsOf={({ name, description, state }) => [name, description, state]}
            >
              {(found) => (
                <Stack gap="sm">
                  {found.map((server) => (
                    <ServerCard key={server.name} server={server} signIn={signIns.get(server.name)} />
                  ))}
                </Stack>
              )}
            </SearchedList>
          );
        }}
      </Loaded>
    </Page>
  );
}
