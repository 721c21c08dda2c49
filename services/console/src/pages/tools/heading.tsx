import { Badge, Group, Text, Title } from "@mantine/core";
import type { ReactNode } from "react";
import { objectOf } from "../../json.ts";
import type { ListedTool } from "../../reads.ts";

export function Heading({ tool }: { tool: ListedTool }): ReactNode {
  const { readOnlyHint, destructiveHint } = objectOf(tool.annotations);
  return (
    <div>
      <Group gap="xs">
        <Title order={2}>{tool.originalName}</Title>
        <Badge variant="default" tt="none">
          {tool.server}
        </Badge>
        {readOnlyHint === true && (
          <Badge variant="default" tt="none">
            read-only
          </Badge>
        )}
        {destructiveHint === true && (
          <Badge color="red" tt="none">
            destructive
          </Badge>
        )}
      </Group>
      <Text size="sm" c="dimmed" mt={4} style={{ whiteSpace: "pre-wrap" }}>
        {tool.description}
      </Text>
    </div>
  );
}
