import { Textarea } from "@mantine/core";
import type { ServerStatus } from "@toolyard/gateway";
import type { ReactNode } from "react";
import { api, nameParam, useApiMutation } from "../../api/client.ts";
import { objectOf, prettyJson } from "../../api/json.ts";
import { ActionButton, DialogButton } from "../../components/buttons.tsx";
import { Form, type FormValues } from "../../components/form.tsx";
import { Copy } from "../../components/text.tsx";
import { parseConfig } from "./pasted.ts";
import { saveServer } from "./save.ts";

const route = api.servers[":name"];

export function ServerActions({ server }: { server: ServerStatus }): ReactNode {
  const { name, state, definition } = server;
  const { disabled: _disabled, enabled: _enabled, ...switchedOn } = objectOf(definition);
  const isOff = state === "disabled";
  return (
    <>
      {state === "down" && <ActionButton label="Retry" action={() => route.refresh.$post(nameParam(name))} />}
      <DialogButton isSmall label="Edit" title={`Edit ${name}`}>
        {(close) => <Edit server={server} onDone={close} />}
      </DialogButton>
      <Copy text={prettyJson({ mcpServers: { [name]: definition } })} />
      <ActionButton
        label={isOff ? "Enable" : "Disable"}
        action={() => saveServer(name, isOff ? switchedOn : { ...switchedOn, disabled: true })}
      />
      <ActionButton
        label="Delete"
        warning={`Delete "${name}", with the secrets in its entry? Its tools go for everyone.`}
        action={() => route.$delete(nameParam(name))}
      />
    </>
  );
}

function Edit({ server, onDone }: { server: ServerStatus; onDone(): void }): ReactNode {
  const { name, definition } = server;
  const change = useApiMutation(
    async ({ json = "" }: FormValues) => saveServer(name, parseConfig(json)),
    onDone,
  );
  return (
    <Form change={change} submitLabel="Save">
      <Textarea
        name="json"
        label="Its entry in mcp.json"
        description="A value that is left as ******** stays as it is saved."
        defaultValue={prettyJson(definition)}
        rows={14}
        resize="vertical"
        spellCheck={false}
        styles={{ input: { fontFamily: "monospace" } }}
      />
    </Form>
  );
}
