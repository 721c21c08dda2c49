import { Progress, Skeleton, Stack, Text, Title } from "@mantine/core";
import { useQuery } from "@tanstack/react-query";
import { lazy, type ReactNode, Suspense, useMemo } from "react";
import { type JsonObject, numberOf, objectOf, parseJson, prettyJson, stringOf } from "../../api/json.ts";
import { requestOf } from "../../api/mcp-session.ts";
import type { ListedTool } from "../../api/queries.ts";
import { ErrorAlert } from "../../components/error-alert.tsx";
import { CodeBlock, Muted } from "../../components/text.tsx";
import { HtmlPreview, looksLikeHtml } from "../../results/html.tsx";
import { Result } from "../../results/result.tsx";
import { truncateForDisplay } from "../../results/truncate.ts";
import { Question } from "../../schema-form/question.tsx";
import { InlineApproval } from "../approvals/inline.tsx";
import type { Run } from "./runs.ts";

const AppView = lazy(() => import("../../results/app-view.tsx"));

export function RunView({ tool, run }: { tool: ListedTool; run: Run }): ReactNode {
  const { sent, cancel, progress = {}, approval, questions, result, error } = run;
  const args = useMemo(() => objectOf(parseJson(sent)), [sent]);
  const fraction = numberOf(progress.progress) / numberOf(progress.total);
  return (
    <Stack>
      {cancel && (
        <div>
          <Progress
            value={fraction >= 0 ? fraction * 100 : 100}
            animated={!(fraction >= 0)}
            aria-label="Progress"
          />
          <Muted mt={4} style={{ whiteSpace: "pre-wrap" }}>
            {approval ? "Waiting for approval" : stringOf(progress.message) || "Running"}
          </Muted>
        </div>
      )}
      {approval && <InlineApproval id={approval} />}
      {questions.map(({ id, question, reply }) => (
        <Question key={id} question={question} onReply={reply} />
      ))}
      <ErrorAlert error={error} />
      {result && <ViewOfApp tool={tool} args={args} result={result} />}
      {result && <Result result={result} />}
      {Object.entries(args).map(
        ([name, value]) =>
          typeof value === "string" &&
          looksLikeHtml(value) && (
            <Stack key={name} gap={4}>
              <Title order={3}>The argument {name}</Title>
              <HtmlPreview source={value} />
            </Stack>
          ),
      )}
      <details>
        <Text component="summary" size="sm" c="dimmed">
          What was sent
        </Text>
        <CodeBlock>{truncateForDisplay(prettyJson(args))}</CodeBlock>
      </details>
    </Stack>
  );
}

/** Some servers name a tool's view only to a client with a UI, so the console's own session is asked. */
function ViewOfApp({
  tool: { server, originalName },
  args,
  result,
}: {
  tool: ListedTool;
  args: JsonObject;
  result: JsonObject;
}): ReactNode {
  const { data: tools = [] } = useQuery({
    queryKey: ["tools", server],
    queryFn: () => listTools(server),
    staleTime: Number.POSITIVE_INFINITY,
  });
  const meta = objectOf(tools.find(({ name }) => name === originalName)?._meta);
  const uri = stringOf(objectOf(meta.ui).resourceUri ?? meta["ui/resourceUri"]);
  return (
    uri && (
      <Suspense fallback={<Skeleton h="8rem" />}>
        <AppView server={server} uri={uri} tools={tools} args={args} result={result} />
      </Suspense>
    )
  );
}

async function listTools(server: string, cursor?: unknown): Promise<JsonObject[]> {
  const { tools, nextCursor } = await requestOf(server, "tools/list", JSON.stringify({ cursor }));
  return [
    ...[tools].flat().map(objectOf),
    ...(nextCursor === undefined ? [] : await listTools(server, nextCursor)),
  ];
}
