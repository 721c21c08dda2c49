import { Checkbox, List, Textarea } from "@mantine/core";
import { type ReactNode, useState } from "react";
import { api, type BodyOf, bodyOf } from "../../api/client.ts";
import { Form, type FormValues } from "../../components/form.tsx";

type Outcome = BodyOf<ReturnType<typeof api.servers.import.$post>>["servers"][number];

export function FromConfig(): ReactNode {
  // The servers that this form has saved follow its text. Any other is replaced only if its box is ticked.
  const [saved, setSaved] = useState<string[]>([]);
  const [clashes, setClashes] = useState<string[]>([]);
  const [chosen, setChosen] = useState<string[]>([]);

  /** Resolves to what has become of each server. While one is not saved, the text stays to be corrected. */
  async function importServers({ text = "" }: FormValues): Promise<string[]> {
    const json = { text, replace: [...saved, ...chosen.filter((name) => clashes.includes(name))] };
    const { servers, leftOut } = await bodyOf(api.servers.import.$post({ json }));
    const written = servers.filter(({ outcome }) => outcome === "added" || outcome === "replaced");
    setSaved([...new Set([...saved, ...written.map(({ name }) => name)])]);
    setClashes(servers.filter(({ differs }) => differs).map(({ name }) => name));
    const lines = servers.flatMap((server) => [
      describe(server),
      ...server.warnings.map((warning) => `${server.name}: ${warning}`),
    ]);
    if (servers.length === 0) lines.push("There is no server in that.");
    if (servers.length > 0 && servers.every(({ error, differs }) => !error && !differs))
      return [...lines, ...leftOut];
    throw new Error([...lines, ...leftOut].join("\n"));
  }

  return (
    <Form submit={importServers} submitLabel="Add these" showReply={showReport}>
      <Textarea
        name="text"
        label="Another client's config, or a part of it"
        placeholder={'{ "mcpServers": { … } }'}
        rows={12}
        spellCheck={false}
        required
      />
      {clashes.length > 0 && (
        <Checkbox.Group label="Servers that you have already" value={chosen} onChange={setChosen}>
          {clashes.map((name) => (
            <Checkbox key={name} mt="xs" value={name} label={`Replace "${name}"`} />
          ))}
        </Checkbox.Group>
      )}
    </Form>
  );
}

function describe({ name, outcome, differs, error }: Outcome): string {
  if (error) return error;
  if (differs)
    return `"${name}" was not saved, as a different server has that name. Replace it, or rename yours.`;
  if (outcome === "kept") return `"${name}" is already saved as it is here.`;
  return `${outcome === "added" ? "Added" : "Replaced"} "${name}".`;
}

function showReport(lines: string[]): ReactNode {
  return (
    <List>
      {lines.map((line) => (
        <List.Item key={line}>{line}</List.Item>
      ))}
    </List>
  );
}
