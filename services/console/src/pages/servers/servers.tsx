import { Stack } from "@mantine/core";
import type { ReactNode } from "react";
import { api, LIVE_MS, useRead } from "../../api.ts";
import { Dialog } from "../../parts/buttons.tsx";
import { Empty, Loaded, Page } from "../../parts/page.tsx";
import { useCan, useServers } from "../../reads.ts";
import { AddServer } from "./add.tsx";
import { ServerCard } from "./server-card.tsx";

export function Servers(): ReactNode {
  const isAdmin = useCan("admin");
  const signIns = useRead(["sign-ins"], () => api["sign-ins"].$get({ query: {} }), {
    refetchInterval: LIVE_MS,
  }).data?.signIns;
  return (
    <Page
      title="Servers"
      about="The MCP servers behind this gateway."
      action={isAdmin && <Dialog label="Add a server">{(close) => <AddServer onDone={close} />}</Dialog>}
    >
      <Loaded from={useServers()}>
        {({ servers }) => {
          // A node has a page of its own.
          const shown = servers.filter(({ node, held }) => !node || held);
          if (shown.length === 0)
            return (
              <Empty>
                {isAdmin
                  ? "There are no servers yet. Add one, or paste your client's config."
                  : "Your profile allows no server. Ask an admin."}
              </Empty>
            );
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
