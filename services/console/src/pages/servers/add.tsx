import { SegmentedControl, Stack, Tabs, Textarea, TextInput } from "@mantine/core";
import { type ReactNode, useState } from "react";
import { Form, type FormValues } from "../../components/form.tsx";
import { FromConfig } from "./from-config.tsx";
import { FromRegistry } from "./from-registry.tsx";
import { pairsIn } from "./pasted.ts";
import { addServer } from "./save.ts";

const SECRETS = "Give the team's key as it is, or write ${user:NAME} for each person's own.";

export function AddServer(): ReactNode {
  return (
    <Tabs defaultValue="form">
      <Tabs.List mb="md">
        <Tabs.Tab value="form">Form</Tabs.Tab>
        <Tabs.Tab value="json">Paste a config</Tabs.Tab>
        <Tabs.Tab value="registry">Registry</Tabs.Tab>
      </Tabs.List>
      <Tabs.Panel value="form">
        <AddByForm />
      </Tabs.Panel>
      <Tabs.Panel value="json">
        <FromConfig />
      </Tabs.Panel>
      <Tabs.Panel value="registry">
        <FromRegistry />
      </Tabs.Panel>
    </Tabs>
  );
}

function AddByForm(): ReactNode {
  const [kind, setKind] = useState("Remote");
  const isRemote = kind === "Remote";
  const [isApi, isLocal] = [kind === "REST API", kind === "Local"];
  async function add({
    name = "",
    openapi,
    url,
    headers,
    query,
    command,
    args,
    env,
  }: FormValues): Promise<unknown> {
    const remote = () => ({ url: url || undefined, headers: pairsIn(headers, ":") });
    if (isRemote) return addServer(name, remote());
    if (isApi) return addServer(name, { openapi, ...remote(), query: pairsIn(query, "=") });
    const words = args?.split("\n").flatMap((line) => line.trim() || []);
    return addServer(name, { command, args: words, env: pairsIn(env, "=") });
  }
  // The other kinds' fields are only hidden, so that they keep what was typed.
  return (
    <Form submit={add} submitLabel="Add">
      <TextInput name="name" label="Name" description="It begins each tool's name." required data-autofocus />
      <SegmentedControl data={["Remote", "Local", "REST API"]} value={kind} onChange={setKind} name="kind" />
      <Stack display={isApi ? undefined : "none"}>
        <TextInput
          name="openapi"
          label="OpenAPI description"
          description="Its address, or its path on the gateway."
          placeholder="https://api.example.com/openapi.json"
          required={isApi}
        />
      </Stack>
      <Stack display={isLocal ? "none" : undefined}>
        <TextInput
          name="url"
          label="URL"
          description={isApi && "Leave it empty to call the server that the description names."}
          placeholder={isApi ? undefined : "https://mcp.example.com/mcp"}
          required={isRemote}
        />
        <Textarea
          name="headers"
          label="Headers"
          description={`One "Name: value" a line. ${SECRETS}`}
          spellCheck={false}
        />
      </Stack>
      <Stack display={isApi ? undefined : "none"}>
        <Textarea
          name="query"
          label="Query parameters"
          description="One NAME=value a line."
          spellCheck={false}
        />
      </Stack>
      <Stack display={isLocal ? undefined : "none"}>
        <TextInput name="command" label="Command" placeholder="npx" required={isLocal} />
        <Textarea name="args" label="Arguments" description="One a line." rows={3} spellCheck={false} />
        <Textarea
          name="env"
          label="Variables"
          description={`One NAME=value a line. ${SECRETS}`}
          spellCheck={false}
        />
      </Stack>
    </Form>
  );
}
