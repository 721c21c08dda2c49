import { Checkbox, Stack, Text } from "@mantine/core";
import type { ShownNode } from "@toolyard/gateway/features/nodes/routes.ts";
import { type ReactNode, useState } from "react";
import { api, bodyOf } from "../../api/client.ts";
import { useNodes } from "../../api/queries.ts";
import { Form, type FormValues } from "../../components/form.tsx";
import { Copyable, Muted, Status } from "../../components/text.tsx";
import { ToolChoice, toolsFlagOf, toolsIn } from "./tool-choice.tsx";

export interface NodeCommand {
  command?: string;
  token?: string;
}

/** The line to run on the box, with the node's state, which changes once the line has been run. */
export function StartCommand({ id, command = "", token }: NodeCommand & { id: string }): ReactNode {
  const state = useNodes().data?.nodes.find((node) => node.id === id)?.state;
  return (
    <Stack>
      <Text size="sm">
        Run this on the box.{" "}
        {token
          ? "Its token is not shown again, but Command can make a new one."
          : "It uses the token that is saved there."}{" "}
        Add --write-dir and --shell-allow for what needs no approval.
      </Text>
      <Copyable text={command}>
        <Text size="sm" mr="auto" role="status">
          {state && <Status of={state} />}
        </Text>
      </Copyable>
      {/--hub-url '?http:\/\/(127\.|localhost)/.test(command) && (
        <Muted>
          This hub URL works only on the gateway's own machine. For other boxes, give the gateway a public
          URL.
        </Muted>
      )}
    </Stack>
  );
}

/** Gets a node's command again, with other tools or a new token. */
export function CommandForm({
  node: { id, commandTools = "all", lastSeenAt },
}: {
  node: ShownNode;
}): ReactNode {
  const [tools, setTools] = useState(toolsIn(commandTools));
  async function submit({ newToken }: FormValues): Promise<NodeCommand> {
    const json = { tools: toolsFlagOf(tools), newToken: Boolean(newToken) };
    return bodyOf(api.nodes[":id"].command.$post({ param: { id }, json }));
  }
  return (
    <Form
      submit={submit}
      submitLabel="Show the command"
      showReply={(reply) => <StartCommand id={id} {...reply} />}
    >
      <ToolChoice value={tools} onChange={setTools} />
      <Checkbox
        mt="xs"
        name="newToken"
        label="Make a new token"
        description="Do this if the box has not saved its token. A node that runs with the old one is cut off."
        defaultChecked={!lastSeenAt}
      />
    </Form>
  );
}
