import { Group, Paper, Stack, Text, Title } from "@mantine/core";
import type { ServerStatus } from "@toolyard/gateway";
import type { SignInStatus } from "@toolyard/gateway/features/server-sign-in/status.ts";
import type { ReactNode } from "react";
import { api, bodyOf, nameParam } from "../../api/client.ts";
import { useHasScope } from "../../api/queries.ts";
import { ActionButton, DialogButton } from "../../components/buttons.tsx";
import { CodeBlock, count, Muted, Status, Warnings } from "../../components/text.tsx";
import { HeldTools } from "./held.tsx";
import { ServerActions } from "./server-actions.tsx";

const route = api.servers[":name"];

export function ServerCard({ server, signIn }: { server: ServerStatus; signIn?: SignInStatus }): ReactNode {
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
  const maySignIn = signIn && (signIn.grant === "user" || isAdmin);
  async function startSignIn(): Promise<void> {
    location.assign((await bodyOf(route["sign-in"].$post({ ...nameParam(name), json: {} }))).url);
  }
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
            {maySignIn && !["signed in", "signed out"].includes(signIn.state) && (
              <ActionButton label="Sign in" action={startSignIn} />
            )}
            {maySignIn && signIn.issuer && (
              <ActionButton
                label="Sign out"
                action={() => route["sign-in"].$delete({ ...nameParam(name), query: {} })}
              />
            )}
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
            {isAdmin && !node && <ServerActions server={server} />}
          </Group>
        </Group>
        {error && state !== "sign-in needed" && <CodeBlock>{error}</CodeBlock>}
        <Warnings texts={warnings.filter((text) => !text.includes("toolyard mcp held")).slice(0, 5)} />
      </Stack>
    </Paper>
  );
}
