import { List, Textarea } from "@mantine/core";
import type { ReactNode } from "react";
import { api, bodyOf } from "../../api/client.ts";
import { Form, type FormValues } from "../../components/form.tsx";

export function FromConfig(): ReactNode {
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
    </Form>
  );
}

/** Resolves to what has become of each server. While one is refused, the text stays to be corrected. */
async function importServers({ text = "" }: FormValues): Promise<string[]> {
  const { servers, leftOut } = await bodyOf(api.servers.import.$post({ json: { text } }));
  const lines = servers.flatMap(({ name, outcome, error, warnings }) => [
    error ?? (outcome === "added" ? `Added "${name}".` : `Kept the "${name}" that you have.`),
    ...warnings.map((warning) => `${name}: ${warning}`),
  ]);
  if (servers.length === 0) lines.push("There is no server in that.");
  if (servers.length > 0 && servers.every(({ error }) => !error)) return [...lines, ...leftOut];
  throw new Error([...lines, ...leftOut].join("\n"));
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
