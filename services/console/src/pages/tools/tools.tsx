import { Drawer, Grid, Group, Paper, Text, UnstyledButton } from "@mantine/core";
import { useMediaQuery } from "@mantine/hooks";
import { type ReactNode, useState } from "react";
import { Empty, Loaded, Page } from "../../parts/page.tsx";
import { ToolList } from "../../parts/tool-list.tsx";
import { type ListedTool, useTools } from "../../reads.ts";
import { Runner } from "./runner.tsx";

export function Tools(): ReactNode {
  const [chosen, choose] = useState<ListedTool>();
  const isNarrow = useMediaQuery("(max-width: 62em)", false, { getInitialValueInEffect: false });
  const runner = chosen && <Runner key={chosen.name} tool={chosen} />;
  return (
    <Page title="Tools" about="Everything that you can call, through the same rules as your AI clients.">
      <Loaded from={useTools()}>
        {({ tools }) =>
          tools.length === 0 ? (
            <Empty>No server offers you a tool yet.</Empty>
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
                      <Text size="xs" c="dimmed">
                        {group.tools.length}
                      </Text>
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
                      <Text size="xs" c="dimmed" truncate>
                        {tool.description}
                      </Text>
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
                  {runner ? <Paper p="lg">{runner}</Paper> : <Empty>Choose a tool to run it.</Empty>}
                </Grid.Col>
              )}
            </Grid>
          )
        }
      </Loaded>
    </Page>
  );
}
