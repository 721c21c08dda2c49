import { Box, Paper, Stack, TextInput } from "@mantine/core";
import { MagnifyingGlassIcon } from "@radix-ui/react-icons";
import { useVirtualizer } from "@tanstack/react-virtual";
import { type ReactNode, useCallback, useDeferredValue, useMemo, useRef, useState } from "react";
import type { ListedTool } from "../api/queries.ts";
import { count, Muted } from "./text.tsx";

const HEADING_PX = 36;

interface Group {
  server: string;
  tools: ListedTool[];
}

interface ToolListProps {
  tools: ListedTool[];
  height: string;
  rowPx: number;
  /** Gets the server's tools that match the search. */
  heading(group: Group): ReactNode;
  row(tool: ListedTool): ReactNode;
}

/** Tools by server, with a search. Only the rows in sight are on the page. */
export function ToolList({ tools, height, rowPx, heading, row }: ToolListProps): ReactNode {
  const [typed, setTyped] = useState("");
  const query = useDeferredValue(typed);
  const texts = useMemo(
    () => tools.map(({ name, description = "" }) => `${name} ${description}`.toLowerCase()),
    [tools],
  );
  const rows = useMemo((): Array<{ group?: Group; tool?: ListedTool }> => {
    const words = query.toLowerCase().split(/\s+/);
    const groups = new Map<string, Group>();
    for (const [index, tool] of tools.entries()) {
      if (!words.every((word) => texts[index]?.includes(word))) continue;
      const group = groups.get(tool.server) ?? { server: tool.server, tools: [] };
      group.tools.push(tool);
      groups.set(tool.server, group);
    }
    return [...groups.values()].flatMap((group) => [{ group }, ...group.tools.map((tool) => ({ tool }))]);
  }, [tools, texts, query]);

  const scroller = useRef<HTMLDivElement>(null);
  const getItemKey = useCallback(
    (index: number): string => rows[index]?.tool?.name ?? `/${rows[index]?.group?.server}`,
    [rows],
  );
  const list = useVirtualizer({
    count: rows.length,
    getScrollElement: () => scroller.current,
    estimateSize: (index) => (rows[index]?.group ? HEADING_PX : rowPx),
    getItemKey,
    overscan: 10,
  });

  return (
    <Stack gap="xs">
      <TextInput
        type="search"
        aria-label="Search the tools"
        placeholder={`Search ${count(tools.length, "tool")}`}
        leftSection={<MagnifyingGlassIcon />}
        value={typed}
        onChange={({ target }) => setTyped(target.value)}
        onKeyDown={(event) => event.key === "Enter" && event.preventDefault()}
      />
      <Paper ref={scroller} h={height} style={{ overflowY: "auto" }} data-tools>
        {rows.length === 0 && <Muted p="md">No tool matches.</Muted>}
        <Box pos="relative" style={{ height: list.getTotalSize() }}>
          {list.getVirtualItems().map(({ key, index, start, size }) => {
            const { group, tool } = rows[index] ?? {};
            return (
              <Box
                key={key}
                pos="absolute"
                w="100%"
                style={{ top: start, height: size }}
                bg={group && "var(--ground)"}
              >
                {group ? heading(group) : tool && row(tool)}
              </Box>
            );
          })}
        </Box>
      </Paper>
    </Stack>
  );
}
