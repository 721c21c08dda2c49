import { Box, Flex, Paper, Stack, TextInput } from "@mantine/core";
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
  heading(group: Group, isFiltered: boolean): ReactNode;
  /** Goes beside the search. It gets the tools that were found, or nothing if there is no search. */
  actions?(found: ListedTool[] | undefined): ReactNode;
  row(tool: ListedTool): ReactNode;
}

/** Tools by server, with a search. Only the rows in sight are on the page. */
export function ToolList({ tools, height, rowPx, heading, actions, row }: ToolListProps): ReactNode {
  const [typed, setTyped] = useState("");
  const query = useDeferredValue(typed);
  const isFiltered = query.trim() !== "";
  const texts = useMemo(
    () => tools.map(({ name, description = "" }) => `${name} ${description}`.toLowerCase()),
    [tools],
  );
  const search = useCallback(
    (text: string): ListedTool[] => {
      const words = text.toLowerCase().split(/\s+/);
      return tools.filter((_, index) => words.every((word) => texts[index]?.includes(word)));
    },
    [tools, texts],
  );
  const rows = useMemo((): Array<{ group?: Group; tool?: ListedTool }> => {
    const groups = new Map<string, Group>();
    for (const tool of search(query)) {
      const group = groups.get(tool.server) ?? { server: tool.server, tools: [] };
      group.tools.push(tool);
      groups.set(tool.server, group);
    }
    return [...groups.values()].flatMap((group) => [{ group }, ...group.tools.map((tool) => ({ tool }))]);
  }, [search, query]);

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
      <Flex gap="xs">
        <TextInput
          flex={1}
          type="search"
          aria-label="Search the tools"
          placeholder={`Search ${count(tools.length, "tool")}`}
          leftSection={<MagnifyingGlassIcon />}
          value={typed}
          onChange={({ target }) => setTyped(target.value)}
          onKeyDown={(event) => event.key === "Enter" && event.preventDefault()}
        />
        {/* The list can lag behind what is typed, so a button gets the tools that match the text itself. */}
        {actions?.(typed.trim() ? search(typed) : undefined)}
      </Flex>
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
                {group ? heading(group, isFiltered) : tool && row(tool)}
              </Box>
            );
          })}
        </Box>
      </Paper>
    </Stack>
  );
}
