import { Checkbox, TextInput } from "@mantine/core";
import { type ReactNode, useState } from "react";
import { api, bodyOf } from "../../api/client.ts";
import { useHasScope } from "../../api/queries.ts";
import { Form, type FormValues } from "../../components/form.tsx";
import { type NodeCommand, StartCommand } from "./command.tsx";
import { ToolChoice, toolsFlagOf, toolsIn } from "./tool-choice.tsx";

export function AddNode(): ReactNode {
  const isAdmin = useHasScope("admin");
  const [tools, setTools] = useState(toolsIn("all"));
  const add = async ({ id = "", url, shared }: FormValues): Promise<NodeCommand & { id: string }> =>
    bodyOf(api.nodes.$post({ json: { id, url, tools: toolsFlagOf(tools), shared: Boolean(shared) } }));
  return (
    <Form submit={add} submitLabel="Add" showReply={(added) => <StartCommand {...added} />}>
      <TextInput
        name="id"
        label="Id"
        description="It begins each tool's name."
        placeholder="laptop"
        required
        data-autofocus
      />
      <ToolChoice value={tools} onChange={setTools} />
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
