import { Checkbox, NativeSelect, SimpleGrid, TagsInput, TextInput } from "@mantine/core";
import { type ReactNode, useState } from "react";
import { api, atVersion, nameParam } from "../../api/client.ts";
import type { Profile } from "../../api/queries.ts";
import { Form, type FormValues } from "../../components/form.tsx";
import { ApproverChoice } from "./approvers.tsx";
import { ArgumentRules } from "./argument-rules.tsx";
import { AccessChanges } from "./changes.tsx";
import { FilterChoice, withoutEmptyParts } from "./filters.tsx";
import { ToolSelector } from "./selector.tsx";
import { UnmatchedRules } from "./unmatched.tsx";

const DISCOVERY = ["auto", "eager", "deferred"] as const;

const LISTS = [
  ["allow", "Allow", "Patterns such as github/*"],
  ["deny", "Deny", "These win over Allow and the boxes."],
  ["prompt", "A person approves", "Calls wait in the inbox."],
  ["auto", "The guardian approves", "A model reviews each call."],
  ["pins", "Pins", "Always listed, never deferred."],
  ["models", "Models", "Providers to chat with, or * for all."],
] as const;

export function ProfileEditor(props: { profile?: Profile }): ReactNode {
  // The list may be refreshed while the form is open, and the form must keep the version that it shows.
  const [profile] = useState(props.profile);
  const patternsWithMode = (mode: string): string[] =>
    Object.entries(profile?.approval ?? {}).flatMap(([pattern, its]) => (its === mode ? pattern : []));
  const { allow = ["*"], deny = [], pins = [], models = [], rate_limit: rate } = profile ?? {};
  const [prompt, auto] = [patternsWithMode("prompt"), patternsWithMode("auto")];
  const [lists, setLists] = useState({ allow, deny, pins, models, prompt, auto });
  const [rules, setRules] = useState(profile?.rules ?? []);
  const [approvers, setApprovers] = useState(profile?.approvers);
  const [filters, setFilters] = useState(profile?.filters ?? {});
  const [scripts, setScripts] = useState(profile?.scripts);
  const patternsIn = {
    ...lists,
    approval: [...lists.prompt, ...lists.auto],
    rules: rules.map(({ tool }) => tool),
  };
  const unmatched = profile?.unmatched.filter(({ list, pattern }) => patternsIn[list].includes(pattern));
  const before = { ...profile, allow: profile?.allow ?? [], deny, prompt, auto };
  const seconds = rate?.seconds ?? 60;

  async function save({ name = "", description, discovery, calls, tokens }: FormValues): Promise<unknown> {
    const { prompt, auto, ...patterns } = lists;
    const approvalRules = [...auto.map((one) => [one, "auto"]), ...prompt.map((one) => [one, "prompt"])];
    const json = {
      ...patterns,
      description,
      approval: approvalRules.length > 0 ? Object.fromEntries(approvalRules) : undefined,
      rules: rules.length > 0 ? rules : undefined,
      approvers,
      filters: withoutEmptyParts(filters),
      scripts,
      max_result_tokens: tokens ? Number(tokens) : undefined,
      discovery: DISCOVERY.find((mode) => mode === discovery),
      rate_limit: calls ? { calls: Number(calls), seconds } : undefined,
    };
    return api.profiles[":name"].$put({ ...nameParam(name), json }, atVersion(profile?.version));
  }

  return (
    <Form
      submit={save}
      submitLabel="Save"
      summary={<AccessChanges before={before} after={{ ...lists, rules, approvers, filters, scripts }} />}
    >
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
      <ToolSelector rules={lists} onChange={(changes) => setLists({ ...lists, ...changes })} />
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
        <TextInput
          name="tokens"
          type="number"
          min={500}
          max={1_000_000}
          label="Result budget, in tokens"
          description="A larger result is kept, and the model is given its beginning and a handle."
          defaultValue={profile?.max_result_tokens}
        />
      </SimpleGrid>
      <Checkbox
        label="Callers may send scripts of their own"
        checked={scripts ?? true}
        onChange={({ target }) => setScripts(target.checked ? undefined : false)}
      />
      <ArgumentRules rules={rules} onChange={setRules} />
      <FilterChoice filters={filters} onChange={setFilters} />
      <ApproverChoice approvers={approvers} onChange={setApprovers} />
      <UnmatchedRules rules={unmatched ?? []} />
    </Form>
  );
}
