import { Badge, Group, Title } from "@mantine/core";
import type { ReactNode } from "react";
import { objectOf } from "../../api/json.ts";
import type { ListedTool } from "../../api/queries.ts";
import { Muted } from "../../components/text.tsx";

export function ToolHeading({ tool }: { tool: ListedTool }): ReactNode {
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
      <Muted mt={4} style={{ whiteSpace: "pre-wrap" }}>
        {tool.description}
      </Muted>
    </div>
  );
}
