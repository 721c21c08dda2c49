import { Textarea } from "@mantine/core";
import type { ServerStatus } from "@toolyard/gateway";
import type { ReactNode } from "react";
import { api, named, useChange } from "../../api.ts";
import { objectOf, pretty } from "../../json.ts";
import { Act, Dialog } from "../../parts/buttons.tsx";
import { type Fields, Form } from "../../parts/form.tsx";
import { Copy } from "../../parts/text.tsx";
import { parseConfig } from "./pasted.ts";
import { save } from "./save.ts";

const route = api.servers[":name"];

export function Management({ server: { name, state, definition } }: { server: ServerStatus }): ReactNode {
  const { disabled: _disabled, enabled: _enabled, ...switchedOn } = objectOf(definition);
  const isOff = state === "disabled";
  return (
    <>
      {state === "down" && <Act label="Retry" act={() => route.refresh.$post(named(name))} />}
      <Dialog isSmall label="Edit" title={`Edit ${name}`}>
        {(close) => <Edit name={name} definition={definition} onDone={close} />}
      </Dialog>
      <Copy text={pretty({ mcpServers: { [name]: definition } })} />
      <Act
        label={isOff ? "Enable" : "Disable"}
        act={() => save(name, isOff ? switchedOn : { ...switchedOn, disabled: true })}
      />
      <Act
        label="Delete"
        warning={`Delete "${name}", with the secrets in its entry? Its tools go for everyone.`}
        act={() => route.$delete(named(name))}
      />
    </>
  );
}

function Edit({
  name,
  definition,
  onDone,
}: {
  name: string;
  definition: unknown;
  onDone(): void;
}): ReactNode {
  const change = useChange(async ({ json = "" }: Fields) => save(name, parseConfig(json)), onDone);
  return (
    <Form change={change} verb="Save">
      <Textarea
        name="json"
        label="Its entry in mcp.json"
        description="A value that is left as ******** stays as it is saved."
        defaultValue={pretty(definition)}
        rows={14}
        resize="vertical"
        spellCheck={false}
        styles={{ input: { fontFamily: "monospace" } }}
      />
    </Form>
  );
}
