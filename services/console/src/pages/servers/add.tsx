import {
  Button,
  Group,
  Paper,
  SegmentedControl,
  Stack,
  Tabs,
  Text,
  Textarea,
  TextInput,
} from "@mantine/core";
import { useDebouncedValue } from "@mantine/hooks";
import { type ReactNode, useRef, useState } from "react";
import { api, useChange, useRead } from "../../api.ts";
import { exactly, type JsonObject } from "../../json.ts";
import { type Fields, Form } from "../../parts/form.tsx";
import { Empty, Loaded } from "../../parts/page.tsx";
import { Problem } from "../../parts/problem.tsx";
import { Block } from "../../parts/text.tsx";
import { pairsIn, serversIn } from "./pasted.ts";

const SECRETS = "Write a secret as ${NAME}, or as ${user:NAME} for each person's own.";
const add = (name: string, definition: JsonObject): Promise<unknown> =>
  api.servers.$post({ json: { name, definition } });

export function AddServer({ onDone }: { onDone(): void }): ReactNode {
  return (
    <Tabs defaultValue="form">
      <Tabs.List mb="md">
        <Tabs.Tab value="form">Form</Tabs.Tab>
        <Tabs.Tab value="json">Paste JSON</Tabs.Tab>
        <Tabs.Tab value="registry">Registry</Tabs.Tab>
      </Tabs.List>
      <Tabs.Panel value="form">
        <ByForm onDone={onDone} />
      </Tabs.Panel>
      <Tabs.Panel value="json">
        <ByJson onDone={onDone} />
      </Tabs.Panel>
      <Tabs.Panel value="registry">
        <FromRegistry onDone={onDone} />
      </Tabs.Panel>
    </Tabs>
  );
}

function ByForm({ onDone }: { onDone(): void }): ReactNode {
  const [kind, setKind] = useState("Remote");
  const change = useChange(async ({ name = "", url, headers, command, args, env }: Fields) => {
    const words = args
      ?.split("\n")
      .map((line) => line.trim())
      .filter(Boolean);
    return add(
      name,
      url ? { url, headers: pairsIn(headers, ":") } : { command, args: words, env: pairsIn(env, "=") },
    );
  }, onDone);
  return (
    <Form change={change} verb="Add">
      <TextInput name="name" label="Name" description="It begins each tool's name." required data-autofocus />
      <SegmentedControl data={["Remote", "Local"]} value={kind} onChange={setKind} name="kind" />
      {kind === "Remote" && (
        <TextInput name="url" label="URL" placeholder="https://mcp.example.com/mcp" required />
      )}
      {kind === "Remote" && (
        <Textarea name="headers" label="Headers" description={`One "Name: value" a line. ${SECRETS}`} />
      )}
      {kind === "Local" && <TextInput name="command" label="Command" placeholder="npx" required />}
      {kind === "Local" && <Textarea name="args" label="Arguments" description="One a line." rows={3} />}
      {kind === "Local" && (
        <Textarea name="env" label="Variables" description={`One NAME=value a line. ${SECRETS}`} />
      )}
    </Form>
  );
}

function ByJson({ onDone }: { onDone(): void }): ReactNode {
  /** A second try, after one entry is mended, does not add the others again. */
  const added = useRef(new Set<string>());
  const change = useChange(async ({ json = "" }: Fields) => {
    const faults: string[] = [];
    for (const [name, definition] of serversIn(json).filter(([one]) => !added.current.has(one))) {
      await add(name, definition).then(
        () => added.current.add(name),
        ({ message }) => faults.push(message),
      );
    }
    if (faults.length > 0)
      throw new Error([...faults, ...[...added.current].map((name) => `"${name}" was added.`)].join("\n"));
  }, onDone);
  return (
    <Form change={change} verb="Add these">
      <Textarea
        name="json"
        label="Another client's config, or a part of it"
        placeholder={'{ "mcpServers": { … } }'}
        rows={12}
        spellCheck={false}
        required
      />
    </Form>
  );
}

function FromRegistry({ onDone }: { onDone(): void }): ReactNode {
  const [typed, setTyped] = useState("");
  const [q] = useDebouncedValue(typed.trim(), 400);
  const found = useRead(["registry", q], () => api.registry.$get({ query: { q } }), { staleTime: 60_000 });
  const [chosen, choose] = useState<NonNullable<typeof found.data>["entries"][number]>();
  const change = useChange(({ name = "" }: Fields) => add(name, chosen?.definition ?? {}), onDone);
  if (chosen) {
    return (
      <Form change={change} verb="Add">
        <Button variant="default" size="xs" w="fit-content" onClick={() => choose(undefined)}>
          Back to the list
        </Button>
        <TextInput name="name" label="Name" defaultValue={chosen.name} required />
        <Text size="sm">Toolyard will use this. Add it only if you trust {chosen.id}.</Text>
        <Block whole>{exactly(chosen.definition)}</Block>
        {chosen.variables.map(({ name, description }) => (
          <Text key={name} size="sm">
            Set <b>{name}</b> in Toolyard's environment. {description}
          </Text>
        ))}
      </Form>
    );
  }
  return (
    <Stack gap="xs">
      <TextInput
        type="search"
        aria-label="Search the registry"
        placeholder="Search the registry"
        value={typed}
        onChange={({ target }) => setTyped(target.value)}
      />
      <Loaded from={found}>
        {({ entries, problem }) => (
          <>
            <Problem error={problem === undefined ? undefined : new Error(problem)} retry={found.refetch} />
            {entries.length === 0 && !problem && <Empty>No server matches.</Empty>}
            {entries.map((entry) => (
              <Paper key={entry.id} p="sm">
                <Group justify="space-between" wrap="nowrap">
                  <div style={{ overflowWrap: "anywhere" }}>
                    <Text size="sm" fw={600}>
                      {entry.id}
                    </Text>
                    <Text size="xs" c="dimmed">
                      {entry.description}
                    </Text>
                  </div>
                  <Button
                    variant="default"
                    size="xs"
                    flex="none"
                    aria-label={`Choose ${entry.id}`}
                    onClick={() => choose(entry)}
                  >
                    Choose
                  </Button>
                </Group>
              </Paper>
            ))}
          </>
        )}
      </Loaded>
    </Stack>
  );
}
