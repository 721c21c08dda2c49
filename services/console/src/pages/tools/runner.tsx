import { Button, Group, Progress, SegmentedControl, Stack, Textarea, Title } from "@mantine/core";
import { useMutation } from "@tanstack/react-query";
import { type ReactNode, useEffect, useRef, useState } from "react";
import { type JsonObject, objectOf, parseObject, prettyJson, stringOf } from "../../api/json.ts";
import type { ListedTool } from "../../api/queries.ts";
import { ErrorAlert } from "../../components/error-alert.tsx";
import { Muted } from "../../components/text.tsx";
import { HtmlPreview, looksLikeHtml } from "../../results/html.tsx";
import { Result } from "../../results/result.tsx";
import { callTool } from "./call.ts";
import { SchemaFields } from "./fields.tsx";
import { ToolHeading } from "./heading.tsx";
import { type PendingQuestion, Question } from "./question.tsx";

const CANCELLED = "You cancelled the call. It may have had an effect.";

export function ToolRunner({ tool }: { tool: ListedTool }): ReactNode {
  const [args, setArgs] = useState<JsonObject>({});
  /** The arguments as text, while the JSON view is open. */
  const [raw, setRaw] = useState<string>();
  const [parseError, setParseError] = useState<string>();
  const [progress, setProgress] = useState<JsonObject>({});
  const [questions, setQuestions] = useState<PendingQuestion[]>([]);
  const running = useRef<AbortController>(null);
  useEffect(() => () => running.current?.abort(), []);

  const ask = (question: JsonObject): Promise<JsonObject> =>
    new Promise((resolve) => {
      const id = Math.random();
      function answer(reply: JsonObject): void {
        setQuestions((all) => all.filter((one) => one.id !== id));
        resolve(reply);
      }
      setQuestions((all) => [...all, { id, question, answer }]);
    });
  const run = useMutation({
    gcTime: 0,
    mutationFn(sent: JsonObject) {
      running.current = new AbortController();
      setProgress({});
      const { signal } = running.current;
      return callTool(tool.server, tool.originalName, sent, { signal, onProgress: setProgress, ask });
    },
    onSettled: () => setQuestions([]),
  });

  function withArguments(use: (current: JsonObject) => void): void {
    try {
      use(raw === undefined ? args : parseObject(raw));
      setParseError(undefined);
    } catch (error) {
      setParseError(error instanceof Error ? error.message : String(error));
    }
  }
  const switchTo = (view: string): void =>
    withArguments((current) => {
      setArgs(current);
      setRaw(view === "JSON" ? prettyJson(current) : undefined);
    });

  const fraction = Number(progress.progress) / Number(progress.total);
  return (
    <Stack>
      <ToolHeading tool={tool} />
      <SegmentedControl
        size="xs"
        w="fit-content"
        data={["Form", "JSON"]}
        value={raw === undefined ? "Form" : "JSON"}
        onChange={switchTo}
      />
      {raw === undefined ? (
        <SchemaFields name="argument" schema={objectOf(tool.inputSchema)} value={args} onChange={setArgs} />
      ) : (
        <Textarea
          aria-label="Arguments as JSON"
          rows={8}
          resize="vertical"
          spellCheck={false}
          styles={{ input: { fontFamily: "monospace" } }}
          value={raw}
          error={parseError}
          onChange={({ target }) => setRaw(target.value)}
        />
      )}
      <Group>
        <Button loading={run.isPending} onClick={() => withArguments(run.mutate)}>
          Execute
        </Button>
        {run.isPending && (
          <Button variant="default" onClick={() => running.current?.abort(new Error(CANCELLED))}>
            Cancel
          </Button>
        )}
      </Group>
      <Stack aria-live="polite">
        {run.isPending && (
          <div>
            <Progress
              value={fraction >= 0 ? fraction * 100 : 100}
              animated={!(fraction >= 0)}
              aria-label="Progress"
            />
            <Muted mt={4} style={{ whiteSpace: "pre-wrap" }}>
              {stringOf(progress.message)}
            </Muted>
          </div>
        )}
        {questions.map((asked) => (
          <Question key={asked.id} {...asked} />
        ))}
        <ErrorAlert error={run.error} />
        {run.data && <Result result={run.data} />}
      </Stack>
      {Object.entries(run.variables ?? {}).map(
        ([name, value]) =>
          typeof value === "string" &&
          looksLikeHtml(value) && (
            <Stack key={name} gap={4}>
              <Title order={3}>The argument {name}</Title>
              <HtmlPreview source={value} />
            </Stack>
          ),
      )}
    </Stack>
  );
}
