import { TextInput } from "@mantine/core";
import type { ShownNode } from "@toolyard/gateway/features/nodes/routes.ts";
import type { ReactNode } from "react";
import { useHasScope, useNodes } from "../../api/queries.ts";
import { useUrlParams } from "../../api/url-state.ts";
import { DialogButton } from "../../components/buttons.tsx";
import { DataTable } from "../../components/data-table.tsx";
import { Loaded, Page } from "../../components/page.tsx";
import { usePaging } from "../../components/pager.tsx";
import { Muted, Status, Timestamp, Warnings } from "../../components/text.tsx";
import { NodeActions } from "./actions.tsx";
import { AddNode } from "./add.tsx";

const PAGE = 50;
const SEARCH_FROM = 10;

export function Nodes(): ReactNode {
  const canAdd = useHasScope("approve");
  return (
    <Page
      title="Nodes"
      about="Dev boxes whose files and shell are in the catalog."
      action={
        canAdd && (
          <DialogButton label="Add a node">
            <AddNode />
          </DialogButton>
        )
      }
    >
      <Loaded from={useNodes()}>{({ nodes }) => <NodeTable nodes={nodes} />}</Loaded>
      {!canAdd && <Muted>To add a node, sign in with a token that has the approve scope.</Muted>}
    </Page>
  );
}

function NodeTable({ nodes }: { nodes: ShownNode[] }): ReactNode {
  const [{ q = "" }, setParams] = useUrlParams();
  const { after, reset, buttons } = usePaging();
  const found = nodes.filter(({ id, owner, state }) =>
    `${id} ${owner} ${state}`.toLowerCase().includes(q.toLowerCase()),
  );
  const start = Number(after ?? 0);
  function search(text: string): void {
    reset();
    setParams({ q: text });
  }
  return (
    <>
      {(nodes.length >= SEARCH_FROM || q) && (
        <TextInput
          type="search"
          aria-label="Search nodes"
          placeholder="Search by id, owner or state"
          value={q}
          onChange={({ target }) => search(target.value)}
        />
      )}
      <DataTable
        items={found.slice(start, start + PAGE)}
        empty={
          nodes.length > 0
            ? "No node matches."
            : "No box is mounted. Adding one gives you the line to run on it."
        }
        columns={{
          Node: ({ id, description, source }) => (
            <div>
              <b>{id}</b>
              {description && <Muted size="xs">{description}</Muted>}
              {source === "settings" && <Muted size="xs">From config.yaml</Muted>}
            </div>
          ),
          State: ({ state, error, warnings, connection, canManage }) => (
            <div>
              <Status of={state} />
              {error && (state === "invalid" || (connection === "direct" && canManage)) && (
                <Muted size="xs">{error}</Muted>
              )}
              <Warnings texts={warnings} />
            </div>
          ),
          Owner: ({ owner, shared }) => `${owner}, ${shared ? "shared" : "private"}`,
          Connection: ({ connection }) => connection,
          Tools: ({ tools }) => tools,
          "Last seen": ({ state, lastSeenAt }) => {
            if (state === "online") return "now";
            return lastSeenAt ? <Timestamp at={lastSeenAt} /> : "never";
          },
        }}
        actions={(node) => <NodeActions node={node} />}
      />
      {buttons(start + PAGE < found.length ? `${start + PAGE}` : undefined)}
    </>
  );
}
