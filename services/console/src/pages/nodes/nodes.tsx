import { Text } from "@mantine/core";
import type { ReactNode } from "react";
import { api } from "../../api.ts";
import { Act, Dialog } from "../../parts/buttons.tsx";
import { Loaded, Page } from "../../parts/page.tsx";
import { Rows } from "../../parts/rows.tsx";
import { Status, When } from "../../parts/text.tsx";
import { useCan, useNodes } from "../../reads.ts";
import { AddNode } from "./add.tsx";

const route = api.nodes[":id"];

export function Nodes(): ReactNode {
  const canAdd = useCan("approve");
  return (
    <Page
      title="Nodes"
      about="Dev boxes whose files and shell are in the catalog."
      action={canAdd && <Dialog label="Add a node">{() => <AddNode />}</Dialog>}
    >
      <Loaded from={useNodes()}>
        {({ nodes }) => (
          <Rows
            items={nodes}
            keyOf={({ id }) => id}
            empty="No box is mounted. Adding one gives you the line to run on it."
            columns={{
              Node: ({ id }) => <b>{id}</b>,
              State: ({ state, error }) => (
                <div>
                  <Status of={state} />
                  {state === "invalid" && (
                    <Text size="xs" c="dimmed">
                      {error}
                    </Text>
                  )}
                </div>
              ),
              Owner: ({ owner, shared }) => `${owner}, ${shared ? "shared" : "private"}`,
              Connection: ({ connection }) => connection,
              Tools: ({ tools }) => tools,
              "Last seen": ({ lastSeenAt }) => (lastSeenAt ? <When at={lastSeenAt} /> : "never"),
            }}
            actions={({ id, shared, canManage, source }) =>
              canManage &&
              source === "api" && (
                <>
                  <Act
                    label={shared ? "Unshare" : "Share"}
                    act={() => route.$patch({ param: { id }, json: { shared: !shared } })}
                  />
                  <Act
                    label="Remove"
                    warning={`"${id}" is cut off, and its token stops working.`}
                    act={() => route.$delete({ param: { id } })}
                  />
                </>
              )
            }
          />
        )}
      </Loaded>
    </Page>
  );
}
