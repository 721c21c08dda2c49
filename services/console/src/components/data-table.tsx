import { Group, Paper, Table, VisuallyHidden } from "@mantine/core";
import type { ReactNode } from "react";
import { EmptyState } from "./page.tsx";

interface DataTableProps<Item> {
  items: Item[];
  keyOf(item: Item): string;
  /** Each column's cell, by its heading. */
  columns: Record<string, (item: Item) => ReactNode>;
  actions?(item: Item): ReactNode;
  empty: ReactNode;
}

export function DataTable<Item>({ items, keyOf, columns, actions, empty }: DataTableProps<Item>): ReactNode {
  if (items.length === 0) return <EmptyState>{empty}</EmptyState>;
  return (
    <Paper style={{ overflowX: "auto" }}>
      <Table className="rows" horizontalSpacing="md" verticalSpacing="sm">
        <Table.Thead>
          <Table.Tr>
            {Object.keys(columns).map((heading) => (
              <Table.Th key={heading}>{heading}</Table.Th>
            ))}
            {actions && (
              <Table.Th>
                <VisuallyHidden>Actions</VisuallyHidden>
              </Table.Th>
            )}
          </Table.Tr>
        </Table.Thead>
        <Table.Tbody>
          {items.map((item) => (
            <Table.Tr key={keyOf(item)}>
              {Object.entries(columns).map(([heading, cell]) => (
                <Table.Td key={heading} data-label={heading}>
                  {cell(item)}
                </Table.Td>
              ))}
              {actions && (
                <Table.Td>
                  <Group gap="xs" justify="flex-end">
                    {actions(item)}
                  </Group>
                </Table.Td>
              )}
            </Table.Tr>
          ))}
        </Table.Tbody>
      </Table>
    </Paper>
  );
}
