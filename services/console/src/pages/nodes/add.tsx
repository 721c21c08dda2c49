import { Checkbox, Stack, Text, TextInput } from "@mantine/core";
import type { ReactNode } from "react";
import { api, bodyOf } from "../../api/client.ts";
import { useHasScope, useNodes } from "../../api/queries.ts";
import { Form, type FormValues } from "../../components/form.tsx";
import { Copyable, Status } from "../../components/text.tsx";

type AddedNode = { id: string; command?: string };

export function AddNode(): ReactNode {
  const isAdmin = useHasScope("admin");
  const nodes = useNodes().data?.nodes;
  const add = ({ id = "", url, tools, shared }: FormValues): Promise<AddedNode> =>
    bodyOf(api.nodes.$post({ json: { id, url, tools, shared: Boolean(shared) } }));
  function showCommand({ id, command }: AddedNode): ReactNode {
    if (!command) return null;
    const state = nodes?.find((node) => node.id === id)?.state;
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
    <Form submit={add} submitLabel="Add" showReply={showCommand}>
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
