import { Anchor, Drawer, Grid, Group, Paper, Text, UnstyledButton } from "@mantine/core";
import { useMediaQuery } from "@mantine/hooks";
import { type ReactNode, useMemo } from "react";
import { Link } from "wouter";
import { type ListedTool, useTools } from "../../api/queries.ts";
import { useUrlParams } from "../../api/url-state.ts";
import { EmptyState, Loaded, Page } from "../../components/page.tsx";
import { Muted } from "../../components/text.tsx";
import { ToolList } from "../../components/tool-list.tsx";
import { ToolRunner } from "./runner.tsx";

export function Tools(): ReactNode {
  const [{ tool: name }, setParams] = useUrlParams();
  const all = useTools();
  const chosen = useMemo(() => all.data?.tools.find((tool) => tool.name === name), [all.data, name]);
  const choose = (tool: ListedTool | undefined): void => setParams({ tool: tool?.name });
  const isNarrow = useMediaQuery("(max-width: 62em)", false, { getInitialValueInEffect: false });
  const runner = chosen && <ToolRunner key={chosen.name} tool={chosen} />;
  return (
    <Page title="Tools" about="Everything that you can call, through the same rules as your AI clients.">
      <Loaded from={all}>
        {({ tools }) =>
          tools.length === 0 ? (
            <EmptyState>
              No server offers you a tool yet.{" "}
              <Anchor component={Link} href="/servers" inherit underline="always">
                See the servers
              </Anchor>
            </EmptyState>
          ) : (
            <Grid>
              <Grid.Col span={isNarrow ? 12 : 5}>
                <ToolList
                  tools={tools}
                  height="max(20rem, 100dvh - 15.5rem)"
                  rowPx={54}
                  heading={(group) => (
                    <Group h="100%" px="sm" justify="space-between" wrap="nowrap">
                      <Text size="sm" fw={650} truncate>
                        {group.server}
                      </Text>
                      <Muted size="xs">{group.tools.length}</Muted>
                    </Group>
                  )}
                  row={(tool) => (
                    <UnstyledButton
                      className="tool"
                      aria-current={tool.name === chosen?.name}
                      onClick={() => choose(tool)}
                    >
                      <Text size="sm" fw={500} truncate>
                        {tool.originalName}
                      </Text>
                      <Muted size="xs" truncate>
                        {tool.description}
                      </Muted>
                    </UnstyledButton>
                  )}
                />
              </Grid.Col>
              {isNarrow ? (
                <Drawer opened={Boolean(chosen)} onClose={() => choose(undefined)} title="Run a tool">
                  {runner}
                </Drawer>
              ) : (
                <Grid.Col span={7}>
                  {runner ? (
                    <Paper p="lg">{runner}</Paper>
                  ) : (
                    <EmptyState>
                      {name ? `You have no tool "${name}" at the moment.` : "Choose a tool to run it."}
                    </EmptyState>
                  )}
                </Grid.Col>
              )}
            </Grid>
          )
        }
      </Loaded>
    </Page>
  );
}
