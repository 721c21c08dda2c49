import { Button, Group, Stack } from "@mantine/core";
import { type ReactNode, useState } from "react";
import { api, atVersion, nameParam, postJsonText, useApiMutation, useApiQuery } from "../../api/client.ts";
import { useHasScope } from "../../api/queries.ts";
import { ActionButton, DialogButton } from "../../components/buttons.tsx";
import { DataTable } from "../../components/data-table.tsx";
import { ErrorAlert } from "../../components/error-alert.tsx";
import { Loaded, Page, Section } from "../../components/page.tsx";
import { Muted } from "../../components/text.tsx";
import { Result } from "../../results/result.tsx";
import { CodeInput } from "./code-input.tsx";
import { ScriptEditor } from "./editor.tsx";

const EXAMPLE = `const issues = await tools.github.list_issues({ repo: "api" });
return issues.filter((issue) => issue.comments > 20).map((issue) => issue.title);`;

export function Scripts(): ReactNode {
  const isAdmin = useHasScope("admin");
  const [code, setCode] = useState("");
  const run = useApiMutation(() => postJsonText("/scripts", JSON.stringify({ code })));
  return (
    <Page
      title="Scripts"
      about="JavaScript that calls tools with your rights, and gives back only what it returns."
    >
      <Stack gap="xs">
        <CodeInput
          label="The body of an async function"
          placeholder={EXAMPLE}
          value={code}
          onChange={({ target }) => setCode(target.value)}
          rows={10}
        />
        <Group>
          <Button loading={run.isPending} disabled={!code.trim()} onClick={() => run.mutate()}>
            Run
          </Button>
          {isAdmin && (
            <DialogButton label="Save as a tool" size="xl">
              <ScriptEditor code={code} />
            </DialogButton>
          )}
        </Group>
        <ErrorAlert error={run.error} />
        {run.data && <Result result={run.data} />}
      </Stack>
      {isAdmin && <SavedScripts />}
    </Page>
  );
}

function SavedScripts(): ReactNode {
  return (
    <Section title="Saved scripts">
      <Loaded from={useApiQuery(["scripts"], () => api.scripts.$get())}>
        {({ scripts }) => (
          <DataTable
            items={scripts}
            empty='A saved script is a tool of the server "scripts", which profiles allow like any other.'
            columns={{ Name: ({ name }) => <b>{name}</b>, Description: ({ description }) => description }}
            actions={(script) =>
              script.source === "settings" ? (
                <Muted size="xs">In config.yaml</Muted>
              ) : (
                <>
                  <DialogButton isSmall size="xl" label="Edit" title={`Edit ${script.name}`}>
                    <ScriptEditor script={script} />
                  </DialogButton>
                  <ActionButton
                    label="Delete"
                    warning={`Delete "${script.name}"? Its tool goes for everyone.`}
                    action={() =>
                      api.scripts[":name"].$delete(nameParam(script.name), atVersion(script.version))
                    }
                  />
                </>
              )
            }
          />
        )}
      </Loaded>
    </Section>
  );
}
