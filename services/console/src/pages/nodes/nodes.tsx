import { Checkbox, Stack, Text, TextInput } from "@mantine/core";
import type { ReactNode } from "react";
import { api, bodyOf, useChange } from "../api.ts";
import { Act, Dialog } from "../parts/buttons.tsx";
import { type Fields, Form } from "../parts/form.tsx";
import { Loaded, Page } from "../parts/page.tsx";
import { Rows } from "../parts/rows.tsx";
import { Copyable, Status, When } from "../parts/text.tsx";
import { useCan, useNodes } from "../reads.ts";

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

function AddNode(): ReactNode {
  const isAdmin = useCan("admin");
  const add = useChange(({ id = "", url, tools, shared }: Fields) =>
    bodyOf(api.nodes.$post({ json: { id, url, tools, shared: Boolean(shared) } })),
  );
  const { id, command } = add.data ?? {};
  const state = useNodes().data?.nodes.find((node) => node.id === id)?.state;
  if (command) {
    return (
      <Stack>
        <Text size="sm">
          Run this on the box. Its token is not shown again. Add --write-dir and --shell-allow for what needs
          no approval.
        </Text>
        <Copyable text={command}>
          <Text size="sm" mr="auto" role="status">
            {state && <Status of={state} />}
          </Text>
        </Copyable>
      </Stack>
    );
  }
  return (
    <Form change={add} verb="Add">
      <TextInput
        name="id"
        label="Id"
        description="It begins each tool's name."
        placeholder="laptop"
        required
        data-autofocus
      />
      <TextInput name="tools" label="Tools" placeholder="all" />
      {isAdmin && (
        <TextInput
          name="url"
          label="URL"
          description="Only if the gateway is to dial the box. Otherwise the box dials the gateway."
        />
      )}
      <Checkbox
        name="shared"
        label="Share it with everyone whose profile allows it"
        defaultChecked={isAdmin}
      />
    </Form>
  );
}
