import { Group, Paper, Stack, Text, Title } from "@mantine/core";
import type { ReactNode } from "react";
import { useHasScope } from "../../api/queries.ts";
import { DialogButton } from "../../components/buttons.tsx";
import { CodeBlock, count, Muted, Status, Warnings } from "../../components/text.tsx";
import { CredentialActions, type ServerProps } from "./credentials.tsx";
import { HeldTools } from "./held.tsx";
import { ServerActions } from "./server-actions.tsx";

/** An error ends with the command that does what the card has a button for. */
const COMMAND = / Run: toolyard .*$/;

export function ServerCard({ server, signIn }: ServerProps): ReactNode {
  const { name, state, error, warnings, description, node, transport, isolation, sandbox, tools, held } =
    server;
  const isAdmin = useHasScope("admin");
  const facts = [
    node ? `${node} node` : transport,
    !node && isolation,
    sandbox && (sandbox === "on" ? "sandboxed" : "no sandbox"),
    tools !== undefined && count(tools, "tool"),
    signIn?.state === "signed in" && "signed in",
  ];
  return (
    <Paper component="article" p="md" aria-label={name}>
      <Stack gap="xs">
        <Group justify="space-between" align="flex-start" gap="xs">
          <div>
            <Group gap="sm">
              <Title order={2}>{name}</Title>
              <Text size="sm">
                <Status of={state} />
              </Text>
            </Group>
            <Muted>{[...facts, description].filter(Boolean).join(" · ")}</Muted>
          </div>
          <Group gap="xs">
            <CredentialActions server={server} signIn={signIn} />
            {held && (
              <DialogButton
                isSmall
                size="xl"
                label={`Review ${count(held, "change")}`}
                title={`Held tools of ${name}`}
              >
                <HeldTools server={name} />
              </DialogButton>
            )}
            {isAdmin && !node && transport !== "local" && <ServerActions server={server} />}
          </Group>
        </Group>
        {error &&
          (state.endsWith("needed") ? (
            <Muted>{error.replace(COMMAND, "")}</Muted>
          ) : (
            <CodeBlock>{error}</CodeBlock>
          ))}
        <Warnings texts={warnings.filter((text) => !text.includes("toolyard mcp held")).slice(0, 5)} />
      </Stack>
    </Paper>
  );
}
