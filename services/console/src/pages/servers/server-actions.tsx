import type { ServerStatus } from "@toolyard/gateway";
import type { ReactNode } from "react";
import { api, atVersion, nameParam } from "../../api/client.ts";
import { objectOf, prettyJson } from "../../api/json.ts";
import { ActionButton, DialogButton } from "../../components/buttons.tsx";
import { Copy } from "../../components/text.tsx";
import { saveServer } from "./save.ts";
import { ServerEditor } from "./server-editor.tsx";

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
        warning={`Delete "${name}", with the secrets in its entry and everyone's sign-ins to it? Its tools go for everyone.`}
        action={() => route.$delete(nameParam(name), atVersion(server.version))}
      />
    </>
  );
}
