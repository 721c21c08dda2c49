import { Textarea } from "@mantine/core";
import type { ServerStatus } from "@toolyard/gateway";
import type { ReactNode } from "react";
import { api, nameParam } from "../../api/client.ts";
import { type JsonObject, objectOf, prettyJson } from "../../api/json.ts";
import { ActionButton, DialogButton } from "../../components/buttons.tsx";
import { Form } from "../../components/form.tsx";
import { Copy } from "../../components/text.tsx";
import { parseConfig } from "./pasted.ts";

const route = api.servers[":name"];

export function ServerActions({ server }: { server: ServerStatus }): ReactNode {
  const { name, state, definition } = server;
  const { disabled: _disabled, enabled: _enabled, ...switchedOn } = objectOf(definition);
  const isOff = state === "disabled";
  const saveServer = (definition: JsonObject): Promise<unknown> =>
    route.$put({ ...nameParam(name), json: { definition } });
  return (
    <>
      {state === "down" && <ActionButton label="Retry" action={() => route.refresh.$post(nameParam(name))} />}
      <DialogButton isSmall label="Edit" title={`Edit ${name}`}>
        <Form submit={async ({ json = "" }) => saveServer(parseConfig(json))} submitLabel="Save">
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
      </DialogButton>
      <Copy text={prettyJson({ mcpServers: { [name]: definition } })} />
      <ActionButton
        label={isOff ? "Enable" : "Disable"}
        action={() => saveServer(isOff ? switchedOn : { ...switchedOn, disabled: true })}
      />
      <ActionButton
        label="Delete"
        warning={`Delete "${name}", with the secrets in its entry? Its tools go for everyone.`}
        action={() => route.$delete(nameParam(name))}
      />
    </>
  );
}
