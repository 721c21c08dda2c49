import { Button, Fieldset, Radio, Stack, Text, TextInput } from "@mantine/core";
import { type ReactNode, useState } from "react";
import type { api, BodyOf } from "../../api/client.ts";
import { Form, type FormValues } from "../../components/form.tsx";
import { SecretInput } from "../../components/secret-input.tsx";
import { EscapedJson, Muted } from "../../components/text.tsx";
import { canBePersonal, literalText, withVariables } from "./registry-variables.ts";
import { addServer } from "./save.ts";

export type RegistryEntry = BodyOf<ReturnType<typeof api.registry.$get>>["entries"][number];

/** Shows what an entry would run, and asks for the values that it needs. */
export function RegistryEntryForm({ entry, onBack }: { entry: RegistryEntry; onBack(): void }): ReactNode {
  const { id, definition, variables } = entry;
  function add(values: FormValues): Promise<unknown> {
    const texts = new Map<string, string>();
    for (const { name } of variables) {
      const source = values[`source:${name}`];
      if (source === "team") texts.set(name, literalText(values[`value:${name}`] ?? ""));
      if (source === "person") texts.set(name, `\${user:${name}}`);
    }
    return addServer(values.name ?? "", withVariables(definition, texts));
  }
  return (
    <Form submit={add} submitLabel="Add">
      <Button variant="default" size="xs" w="fit-content" onClick={onBack}>
        Back to the list
      </Button>
      <TextInput name="name" label="Name" defaultValue={entry.name} required autoFocus />
      <Text size="sm">Toolyard will use this. Add it only if you trust {id}.</Text>
      <EscapedJson whole value={definition} />
      {variables.map((variable) => (
        <VariableChoice
          key={variable.name}
          {...variable}
          mayBePersonal={canBePersonal(definition, variable.name)}
        />
      ))}
    </Form>
  );
}

function VariableChoice(props: RegistryEntry["variables"][number] & { mayBePersonal: boolean }): ReactNode {
  const { name, description, mayBePersonal } = props;
  const [source, setSource] = useState("team");
  return (
    <Fieldset legend={name} miw={0} style={{ overflowWrap: "anywhere" }}>
      <Stack gap="xs">
        {description && <Muted>{description}</Muted>}
        <Radio.Group name={`source:${name}`} label="Where it comes from" value={source} onChange={setSource}>
          <Stack gap="xs" mt="xs">
            <Radio value="team" label="One for the whole team" />
            {mayBePersonal && (
              <Radio value="person" label="Each person's own" description="Each is asked for theirs." />
            )}
            <Radio
              value="environment"
              label="The gateway's environment"
              description="It must be set there when the gateway starts."
            />
          </Stack>
        </Radio.Group>
        <SecretInput
          name={`value:${name}`}
          label="The team's value"
          description={
            mayBePersonal
              ? "It is not shown again."
              : "It becomes part of the command or the URL, where admins may see it."
          }
          required={source === "team"}
          display={source === "team" ? undefined : "none"}
        />
      </Stack>
    </Fieldset>
  );
}
