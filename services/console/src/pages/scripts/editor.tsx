import { Checkbox, TextInput } from "@mantine/core";
import { type ReactNode, useState } from "react";
import { api, atVersion, type BodyOf, nameParam } from "../../api/client.ts";
import { objectOf, prettyJson } from "../../api/json.ts";
import { Form, type FormValues } from "../../components/form.tsx";
import { CodeInput } from "./code-input.tsx";

export type SavedScript = BodyOf<ReturnType<typeof api.scripts.$get>>["scripts"][number];

/** Edits a saved script, or saves `code` as a new one. */
export function ScriptEditor({ script, code }: { script?: SavedScript; code?: string }): ReactNode {
  // The list is refreshed while the form is open, and the form must keep the version whose text it shows.
  const [opened] = useState(script);
  async function save({
    name = opened?.name ?? "",
    description = "",
    code = "",
    schema = "{}",
    readOnly,
  }: FormValues): Promise<unknown> {
    const json = { description, code, input_schema: parseSchema(schema), read_only: readOnly !== undefined };
    return api.scripts[":name"].$put({ ...nameParam(name), json }, atVersion(opened?.version));
  }
  return (
    <Form submit={save} submitLabel="Save">
      {!opened && <TextInput name="name" label="Name" required autoFocus />}
      <TextInput
        name="description"
        label="Description"
        description="What it does, for the model that chooses it."
        defaultValue={opened?.description}
        required
      />
      <CodeInput
        name="code"
        label="Code"
        description="It reads its arguments from args."
        defaultValue={opened?.code ?? code}
        rows={10}
        required
      />
      <CodeInput
        name="schema"
        label="JSON Schema of its arguments"
        defaultValue={prettyJson(opened?.input_schema ?? { type: "object", properties: {} })}
        rows={5}
      />
      <Checkbox
        name="readOnly"
        label="Read-only: it may call only tools that are"
        defaultChecked={opened?.read_only}
      />
    </Form>
  );
}

function parseSchema(text: string): Record<string, unknown> {
  try {
    return JSON.parse(text);
  } catch (error) {
    throw new Error(`The schema is not valid JSON: ${objectOf(error).message}`);
  }
}
