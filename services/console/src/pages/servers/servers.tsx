import { Stack } from "@mantine/core";
import type { ReactNode } from "react";
import { api, useApiQuery } from "../../api/client.ts";
import { useHasScope, useServers } from "../../api/queries.ts";
import { DialogButton } from "../../components/buttons.tsx";
import { EmptyState, Loaded, Page } from "../../components/page.tsx";
import { AddServer } from "./add.tsx";
import { ServerCard } from "./server-card.tsx";

const NONE_ADDED = "There are no servers yet. Add one, or paste your client's config.";
const NONE_ALLOWED = "Your profile allows no server. Ask an admin.";

export function Servers(): ReactNode {
  const isAdmin = useHasScope("admin");
  const signIns = useApiQuery(["servers", "sign-ins"], () => api["sign-ins"].$get({ query: {} })).data
    ?.signIns;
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
            <Stack gap="sm">
              {shown.map((server) => (
                <ServerCard
                  key={server.name}
                  server={server}
                  signIn={signIns?.find((one) => one.server === server.name)}
                />
              ))}
            </Stack>
          );
        }}
      </Loaded>
    </Page>
  );
}
