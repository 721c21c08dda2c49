import { Anchor, Paper, Stack, Text } from "@mantine/core";
import type { ReactNode } from "react";
import { Link } from "wouter";
import { Empty, Loaded } from "../../parts/page.tsx";
import { count } from "../../parts/text.tsx";
import { useNodes, usePending, useServers } from "../../reads.ts";

const WELL = ["ready", "idle", "starting", "disabled"];

export function Attention(): ReactNode {
  const waiting = usePending().data?.approvals.length ?? 0;
  const nodes = useNodes().data?.nodes ?? [];
  return (
    <Loaded from={useServers()}>
      {({ servers }) => {
        const notes = [
          ...(waiting > 0
            ? [{ to: "/approvals", subject: count(waiting, "call"), text: "waiting for approval" }]
            : []),
          ...servers
            .filter(({ node, state }) => !node && !WELL.includes(state))
            .map(({ name, state }) => ({ to: "/servers", subject: name, text: state })),
          ...servers.flatMap(({ name, held }) =>
            held ? { to: "/servers", subject: name, text: `${count(held, "changed tool")} held` } : [],
          ),
          ...nodes
            .filter(({ canManage, state }) => canManage && ["offline", "invalid"].includes(state))
            .map(({ id, state }) => ({ to: "/nodes", subject: id, text: state })),
        ];
        if (notes.length === 0) return <Empty>Nothing does.</Empty>;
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
