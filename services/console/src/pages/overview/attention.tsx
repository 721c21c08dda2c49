import { Anchor, Paper, Stack, Text } from "@mantine/core";
import type { ReactNode } from "react";
import { Link } from "wouter";
import { useNodes, usePendingApprovals, useServers } from "../../api/queries.ts";
import { EmptyState, Loaded } from "../../components/page.tsx";
import { count } from "../../components/text.tsx";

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
            .map(({ name, state }) => ({ to: "/servers", subject: name, text: state })),
          ...servers.flatMap(({ name, held }) =>
            held ? { to: "/servers", subject: name, text: `${count(held, "changed tool")} held` } : [],
          ),
          ...nodes
            .filter(({ canManage, state }) => canManage && ["offline", "invalid"].includes(state))
            .map(({ id, state }) => ({ to: "/nodes", subject: id, text: state })),
        ];
        if (notes.length === 0) return <EmptyState>Nothing does.</EmptyState>;
        return (
          <Paper p="md">
            <Stack gap="xs">
              {notes.map(({ to, subject, text }) => (
                <Text key={to + subject + text} size="sm">
                  <Anchor component={Link} href={to} fw={600} inherit underline="always">
                    {subject}
                  </Anchor>
                  : {text}
                </Text>
              ))}
            </Stack>
          </Paper>
        );
      }}
    </Loaded>
  );
}
