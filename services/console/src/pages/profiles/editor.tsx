import { NativeSelect, SimpleGrid, TagsInput, TextInput } from "@mantine/core";
import { type ReactNode, useState } from "react";
import { api, named, useChange } from "../../api.ts";
import { type Fields, Form } from "../../parts/form.tsx";
import { Loaded } from "../../parts/page.tsx";
import { type Profile, useProfiles, useTools } from "../../reads.ts";
import { ToolSelector } from "./selector.tsx";

const DISCOVERY = ["auto", "eager", "deferred"] as const;

const LISTS = [
  ["allow", "Allow", "Patterns such as github/*"],
  ["deny", "Deny", "These win over Allow and the boxes."],
  ["prompt", "A person approves", "Calls wait in the inbox."],
  ["auto", "The guardian approves", "A model reviews each call."],
  ["pins", "Pins", "Always listed, never deferred."],
  ["models", "Models", "Providers to chat with, or * for all."],
] as const;

export function ProfileEditor({ profile, onDone }: { profile?: Profile; onDone(): void }): ReactNode {
  const marked = (mode: string): string[] =>
    Object.entries(profile?.approval ?? {}).flatMap(([pattern, its]) => (its === mode ? pattern : []));
  const { allow = ["*"], deny = [], pins = [], models = [], rate_limit: rate } = profile ?? {};
  const [lists, setLists] = useState({
    allow,
    deny,
    pins,
    models,
    prompt: marked("prompt"),
    auto: marked("auto"),
  });
  const taken = useProfiles().data?.profiles.map(({ name }) => name);
  const seconds = rate?.seconds ?? 60;

  const change = useChange(async ({ name = "", description, discovery, calls }: Fields) => {
    if (!profile && taken?.includes(name)) throw new Error(`There is already a profile "${name}".`);
    const { prompt, auto, ...patterns } = lists;
    const marks = [
      ...auto.map((pattern) => [pattern, "auto"]),
      ...prompt.map((pattern) => [pattern, "prompt"]),
    ];
    const json = {
      ...patterns,
      description,
      approval: marks.length > 0 ? Object.fromEntries(marks) : undefined,
      discovery: DISCOVERY.find((mode) => mode === discovery),
      rate_limit: calls ? { calls: Number(calls), seconds } : undefined,
    };
    return api.profiles[":name"].$put({ ...named(name), json });
  }, onDone);

  return (
    <Form change={change} verb="Save">
      <SimpleGrid cols={{ base: 1, sm: 2 }}>
        <TextInput
          name="name"
          label="Name"
          defaultValue={profile?.name}
          readOnly={Boolean(profile)}
          required
          data-autofocus
        />
        <TextInput name="description" label="Description" defaultValue={profile?.description} />
      </SimpleGrid>
      <Loaded from={useTools()}>
        {({ tools }) => (
          <ToolSelector
            tools={tools}
            rules={lists}
            onChange={(changes) => setLists({ ...lists, ...changes })}
          />
        )}
      </Loaded>
      <SimpleGrid cols={{ base: 1, sm: 2 }}>
        {LISTS.map(([key, label, description]) => (
          <TagsInput
            key={key}
            label={label}
            description={description}
            value={lists[key]}
            onChange={(value) => setLists({ ...lists, [key]: value })}
          />
        ))}
        <NativeSelect
          name="discovery"
          label="Discovery"
          description="Whether clients list the tools, or search."
          defaultValue={profile?.discovery}
          data={[{ value: "", label: "As in the settings" }, ...DISCOVERY]}
        />
        <TextInput
          name="calls"
          type="number"
          min={1}
          label="Rate limit"
          description={`Calls for each person in ${seconds} s.`}
          defaultValue={rate?.calls}
        />
      </SimpleGrid>
    </Form>
  );
}
