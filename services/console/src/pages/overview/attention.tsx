import { Paper, Stack, Text } from "@mantine/core";
import type { ReactNode } from "react";
import { useNodes, usePendingApprovals, useServers } from "../../api/queries.ts";
import { pathWith } from "../../api/url-state.ts";
import { EmptyState, Loaded } from "../../components/page.tsx";
import { PageLink } from "../../components/page-link.tsx";
import { count, Muted } from "../../components/text.tsx";

const MAX_NOTES = 8;
const HEALTHY_STATES = ["ready", "idle", "starting", "disabled"];

export function AttentionList(): ReactNode {
  const waiting = usePendingApprovals().data?.approvals.length ?? 0;
  const nodes = useNodes().data?.nodes ?? [];
  return (
    <Loaded from={useServers()}>
      {({ servers }) => {
        const notes = [
          ...(waiting > 0
            ? [{ to: "/approvals", subject: count(waiting, "call"), text: "waiting for approval" }]
            : []),
          ...servers
            .filter(({ node, state }) => !node && !HEALTHY_STATES.includes(state))
            .map(({ name, state }) => ({
              to: pathWith("/servers", { q: name }),
              subject: name,
              text: state,
            })),
          ...servers.flatMap(({ name, held }) =>
            held
              ? {
                  to: pathWith("/servers", { q: name }),
                  subject: name,
                  text: `${count(held, "changed tool")} held`,
                }
              : [],
          ),
          ...nodes
            .filter(({ canManage, state }) => canManage && ["offline", "invalid"].includes(state))
            .map(({ id, state }) => ({ to: "/nodes", subject: id, text: state })),
        ];
        if (notes.length === 0) return <EmptyState>Nothing does.</EmptyState>;
        return (
          <Paper p="md">
            <Stack gap="xs">
              {notes.slice(0, MAX_NOTES).map(({ to, subject, text }) => (
                <Text key={to + subject + text} size="sm">
                  <PageLink to={to}>{subject}</PageLink>: {text}
                </Text>
              ))}
              {notes.length > MAX_NOTES && (
                <Muted>And {notes.length - MAX_NOTES} more, under Servers and Nodes.</Muted>
              )}
            </Stack>
          </Paper>
        );
      }}
    </Loaded>
  );
}
