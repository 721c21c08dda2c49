import type { ReactNode } from "react";
import { api } from "../../api/client.ts";
import { useHasScope, useNodes } from "../../api/queries.ts";
import { ActionButton, DialogButton } from "../../components/buttons.tsx";
import { QueryTable } from "../../components/data-table.tsx";
import { Page } from "../../components/page.tsx";
import { Muted, Status, Timestamp } from "../../components/text.tsx";
import { AddNode } from "./add.tsx";

const route = api.nodes[":id"];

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
      <QueryTable
        from={useNodes()}
        items={({ nodes }) => nodes}
        empty="No box is mounted. Adding one gives you the line to run on it."
        columns={{
          Node: ({ id }) => <b>{id}</b>,
          State: ({ state, error }) => (
            <div>
              <Status of={state} />
              {state === "invalid" && <Muted size="xs">{error}</Muted>}
            </div>
          ),
          Owner: ({ owner, shared }) => `${owner}, ${shared ? "shared" : "private"}`,
          Connection: ({ connection }) => connection,
          Tools: ({ tools }) => tools,
          "Last seen": ({ lastSeenAt }) => (lastSeenAt ? <Timestamp at={lastSeenAt} /> : "never"),
        }}
        actions={({ id, shared, canManage, source }) =>
          canManage &&
          source === "api" && (
            <>
              <ActionButton
                label={shared ? "Unshare" : "Share"}
                action={() => route.$patch({ param: { id }, json: { shared: !shared } })}
              />
              <ActionButton
                label="Remove"
                warning={`"${id}" is cut off, and its token stops working.`}
                action={() => route.$delete({ param: { id } })}
              />
            </>
          )
        }
      />
    </Page>
  );
}
