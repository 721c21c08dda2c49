import { Textarea } from "@mantine/core";
import type { ServerStatus } from "@toolyard/gateway";
import { type ReactNode, useState } from "react";
import { api, atVersion, nameParam } from "../../api/client.ts";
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
  return (
    <>
      {state === "down" && <ActionButton label="Retry" action={() => route.refresh.$post(nameParam(name))} />}
      <DialogButton isSmall label="Edit" title={`Edit ${name}`}>
        <ServerEditor server={server} />
      </DialogButton>
      <Copy text={prettyJson({ mcpServers: { [name]: definition } })} />
      <ActionButton
        label={isOff ? "Enable" : "Disable"}
        action={() => saveServer(server, isOff ? switchedOn : { ...switchedOn, disabled: true })}
      />
      <ActionButton
        label="Delete"
        warning={`Delete "${name}", with the secrets in its entry? Its tools go for everyone.`}
        action={() => route.$delete(nameParam(name), atVersion(server.version))}
      />
    </>
  );
}

function ServerEditor({ server }: { server: ServerStatus }): ReactNode {
  // The list is refreshed while the form is open, and the form must keep the version whose text it shows.
  const [opened] = useState(server);
  return (
    <Form submit={async ({ json = "" }) => saveServer(opened, parseConfig(json))} submitLabel="Save">
      <Textarea
        name="json"
        label="Its entry in mcp.json"
        description="A value that is left as ******** stays as it is saved."
        defaultValue={prettyJson(opened.definition)}
        rows={14}
        resize="vertical"
        spellCheck={false}
        styles={{ input: { fontFamily: "monospace" } }}
      />
    </Form>
  );
}

function saveServer({ name, version }: ServerStatus, definition: JsonObject): Promise<unknown> {
  return route.$put({ ...nameParam(name), json: { definition } }, atVersion(version));
}
