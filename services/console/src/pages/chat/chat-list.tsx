import { NavLink, Paper, Stack, Title } from "@mantine/core";
import type { ReactNode } from "react";
import { Link } from "wouter";
import { api, useApiQuery } from "../../api/client.ts";
import { pathWith } from "../../api/url-state.ts";
import { Loaded } from "../../components/page.tsx";
import { Muted, Timestamp } from "../../components/text.tsx";

export function ChatList({ current }: { current: string | undefined }): ReactNode {
  return (
    <Paper p="md" component="section" aria-label="Conversations">
      <Stack gap="xs">
        <Title order={2}>Conversations</Title>
        <Loaded from={useApiQuery(["chats"], () => api.chats.$get())}>
          {({ chats }) => (
            <Stack gap={0} mah="11rem" style={{ overflowY: "auto" }}>
              {chats.length === 0 && <Muted>Yours will be listed here.</Muted>}
              {chats.map(({ id, title, updatedAt }) => (
                <NavLink
                  key={id}
                  component={Link}
                  href={pathWith("/chat", { id })}
                  label={title || "Untitled"}
                  rightSection={
                    <Muted size="xs">
                      <Timestamp at={updatedAt} />
                    </Muted>
                  }
                  aria-current={id === current ? "page" : undefined}
                  noWrap
                  flex="none"
                  py={4}
                  bdrs="md"
                />
              ))}
            </Stack>
          )}
        </Loaded>
      </Stack>
    </Paper>
  );
}
