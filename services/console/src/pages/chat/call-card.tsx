import { Paper, Stack, Text } from "@mantine/core";
import type { ShownCall } from "@toolyard/gateway/features/chat/shown-messages.ts";
import { memo, type ReactNode } from "react";
import { postJsonText, useApiMutation } from "../../api/client.ts";
import { prettyJson } from "../../api/json.ts";
import { ErrorAlert } from "../../components/error-alert.tsx";
import { CodeBlock, Muted } from "../../components/text.tsx";
import { HtmlPreview, looksLikeHtml } from "../../results/html.tsx";
import { Result } from "../../results/result.tsx";
import { truncateForDisplay } from "../../results/truncate.ts";
import { Question } from "../../schema-form/question.tsx";
import { InlineApproval } from "../approvals/inline.tsx";

/** One call of a tool, with whatever it waits for. */
export const CallCard = memo(({ chatId, call }: { chatId: string; call: ShownCall }): ReactNode => {
  const { server, name, originalName, result, progress, approval, questions = [] } = call;
  const title = server === undefined ? name : `${server}/${originalName}`;
  const reply = useApiMutation(([id, json]: [string, string]) =>
    postJsonText(`/chats/${chatId}/questions/${id}`, json),
  );
  const state =
    (approval && "Waiting for approval") ||
    (questions.length > 0 && "Waiting for your answer") ||
    progress ||
    "Running";
  return (
    <Paper component="article" aria-label={title} p="sm">
      <Stack gap="xs">
        <details>
          <Text component="summary" size="sm" fw={600}>
            {title}
          </Text>
          <CodeBlock>{truncateForDisplay(prettyJson(call.arguments))}</CodeBlock>
        </details>
        {Object.entries(call.arguments).map(
          ([key, value]) =>
            typeof value === "string" && looksLikeHtml(value) && <HtmlPreview key={key} source={value} />,
        )}
        {result ? <Result result={result} /> : <Muted style={{ whiteSpace: "pre-wrap" }}>{state}</Muted>}
        {approval && <InlineApproval id={approval} />}
        {questions.map(({ id, params }) => (
          <Question key={id} question={params} onReply={(json) => reply.mutate([id, json])} />
        ))}
        <ErrorAlert error={reply.error} />
      </Stack>
    </Paper>
  );
});
