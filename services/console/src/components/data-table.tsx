import { Group, Paper, Table, VisuallyHidden } from "@mantine/core";
import type { UseQueryResult } from "@tanstack/react-query";
import type { ReactNode } from "react";
import { EmptyState, Loaded } from "./page.tsx";

/** A row's key is its id, or else its name. */
type Row = { id: string } | { name: string };

interface DataTableProps<Item> {
  items: Item[];
  /** Each column's cell, by its heading. */
  columns: Record<string, (item: Item) => ReactNode>;
  actions?(item: Item): ReactNode;
  empty: ReactNode;
}

interface QueryTableProps<Data, Item> extends Omit<DataTableProps<Item>, "items"> {
  from: UseQueryResult<Data>;
  items(data: Data): Item[];
}

export function QueryTable<Data, Item extends Row>(props: QueryTableProps<Data, Item>): ReactNode {
  return <Loaded from={props.from}>{(data) => <DataTable {...props} items={props.items(data)} />}</Loaded>;
}

export function DataTable<Item extends Row>(props: DataTableProps<Item>): ReactNode {
  const { items, columns, actions, empty } = props;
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
            <Table.Tr key={"id" in item ? item.id : item.name}>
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
