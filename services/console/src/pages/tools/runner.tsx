import { Anchor, Button, Group, SegmentedControl, Stack, Text, Textarea } from "@mantine/core";
import { type KeyboardEvent, type ReactNode, useMemo, useState } from "react";
import { Link } from "wouter";
import { postJsonText, useApiMutation } from "../../api/client.ts";
import { objectOf, stringOf } from "../../api/json.ts";
import type { ListedTool } from "../../api/queries.ts";
import { createStore, useStore } from "../../api/store.ts";
import { pathWith } from "../../api/url-state.ts";
import { ErrorAlert } from "../../components/error-alert.tsx";
import { Muted } from "../../components/text.tsx";
import { indentedJson } from "../../results/indent.ts";
import { type Draft, draftOf, treeOf } from "../../schema-form/draft.ts";
import { fieldOf } from "../../schema-form/field.ts";
import { FieldInput } from "../../schema-form/field-input.tsx";
import { focusProblem } from "../../schema-form/focus-problem.ts";
import { type Conversion, toJson } from "../../schema-form/to-json.ts";
import { ToolHeading } from "./heading.tsx";
import { RunView } from "./run-view.tsx";
import { runs, startRun } from "./runs.ts";

const PATH = "argument";

/** What has been typed for a tool: the form's draft, or the text while the JSON view is open. */
type Input = { draft?: Draft; json?: string };

/** By the tool's name. It is still there after a visit to another tool or page. */
const inputs = createStore<ReadonlyMap<string, Input>>(new Map());

export function ToolRunner({ tool }: { tool: ListedTool }): ReactNode {
  const field = useMemo(() => fieldOf({ properties: {}, ...objectOf(tool.inputSchema) }), [tool.inputSchema]);
  const { draft, json } = useStore(inputs).get(tool.name) ?? {};
  const setInput = (input: Input): void => inputs.set((all) => new Map(all).set(tool.name, input));
  const run = useStore(runs).get(tool.name);
  /** Problems are shown from the first attempt on, and each goes as it is put right. */
  const [shownProblems, showProblems] = useState<{ obeysRules: boolean }>();
  const job = useApiMutation((args: string) =>
    postJsonText("/jobs", `{"tool":${JSON.stringify(tool.name)},"arguments":${args}}`),
  );

  const convert = (obeysRules: boolean): Conversion =>
    asObject(
      json === undefined
        ? toJson(field, draft, PATH, obeysRules)
        : toJson(fieldOf({}), { type: "json", text: json }, PATH, false),
    );
  const problems = shownProblems ? convert(shownProblems.obeysRules).problems : new Map<string, string>();
  function withArguments(use: (args: string) => void, obeysRules = true): void {
    const converted = convert(obeysRules);
    showProblems(converted.json ? undefined : { obeysRules });
    if (converted.json) use(converted.json);
    else focusProblem(converted.problems);
  }
  const execute = (): void => withArguments((args) => void startRun(tool, args));
  const switchTo = (view: string): void =>
    withArguments(
      (args) => setInput(view === "JSON" ? { json: indentedJson(args) } : { draft: draftOf(field, args) }),
      false,
    );
  function onKeyDown(event: KeyboardEvent): void {
    if (event.key === "Enter" && (event.ctrlKey || event.metaKey) && !event.repeat) execute();
  }

  return (
    <Stack>
      <ToolHeading tool={tool} />
      <SegmentedControl
        size="xs"
        w="fit-content"
        data={["Form", "JSON"]}
        value={json === undefined ? "Form" : "JSON"}
        onChange={switchTo}
      />
      <Stack onKeyDown={onKeyDown}>
        {json === undefined ? (
          <FieldInput
            isRequired
            field={field}
            path={PATH}
            draft={draft}
            problems={problems}
            onChange={(next) => setInput({ draft: next })}
          />
        ) : (
          <Textarea
            id={PATH}
            aria-label="Arguments as JSON"
            rows={8}
            resize="vertical"
            spellCheck={false}
            styles={{ input: { fontFamily: "monospace" } }}
            value={json}
            error={problems.get(PATH)}
            onChange={({ target }) => setInput({ json: target.value })}
          />
        )}
      </Stack>
      <Group gap="xs">
        <Button data-disabled={run?.cancel && true} aria-disabled={Boolean(run?.cancel)} onClick={execute}>
          Execute
        </Button>
        <Button variant="default" loading={job.isPending} onClick={() => withArguments(job.mutate)}>
          Run as a job
        </Button>
        {run?.cancel && (
          <Button variant="default" onClick={run.cancel}>
            Cancel
          </Button>
        )}
        <Muted size="xs" ml="auto" visibleFrom="md">
          Ctrl+Enter executes
        </Muted>
      </Group>
      <Stack aria-live="polite">
        <ErrorAlert error={job.error} />
        {job.data && (
          <Text size="sm">
            The job has been queued.{" "}
            <Anchor
              component={Link}
              href={pathWith("/jobs", { id: stringOf(job.data.id) })}
              inherit
              underline="always"
            >
              Follow it
            </Anchor>
          </Text>
        )}
        {run && <RunView key={run.id} tool={tool} run={run} />}
      </Stack>
    </Stack>
  );
}

function asObject(converted: Conversion): Conversion {
  if (!converted.json || treeOf(converted.json).type === "object") return converted;
  return { problems: new Map([[PATH, "The arguments must be one JSON object."]]) };
}
