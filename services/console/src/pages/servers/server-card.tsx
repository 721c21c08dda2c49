import { Group, Paper, Stack, Text, Title } from "@mantine/core";
import type { ServerStatus, SignInStatus } from "@toolyard/gateway";
import type { ReactNode } from "react";
import { api, bodyOf, named } from "../../api.ts";
import { Act, Dialog } from "../../parts/buttons.tsx";
import { Block, count, Status } from "../../parts/text.tsx";
import { useCan } from "../../reads.ts";
import { HeldTools } from "./held.tsx";
import { Management } from "./management.tsx";

const route = api.servers[":name"];

export function ServerCard({ server, signIn }: { server: ServerStatus; signIn?: SignInStatus }): ReactNode {
  const { name, state, error, warnings, description, node, transport, isolation, sandbox, tools, held } =
    server;
  const isAdmin = useCan("admin");
  const facts = [
    node ? `${node} node` : transport,
    !node && isolation,
    sandbox && (sandbox === "on" ? "sandboxed" : "no sandbox"),
    tools !== undefined && count(tools, "tool"),
    signIn?.state === "signed in" && "signed in",
  ];
  const maySignIn = signIn && (signIn.grant === "user" || isAdmin);
  async function startSignIn(): Promise<void> {
    location.assign((await bodyOf(route["sign-in"].$post({ ...named(name), json: {} }))).url);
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
            <Text size="sm" c="dimmed">
              {[...facts, description].filter(Boolean).join(" · ")}
            </Text>
          </div>
          <Group gap="xs">
            {maySignIn && !["signed in", "signed out"].includes(signIn.state) && (
              <Act label="Sign in" act={startSignIn} />
            )}
            {maySignIn && signIn.issuer && (
              <Act label="Sign out" act={() => route["sign-in"].$delete({ ...named(name), query: {} })} />
            )}
            {held && (
              <Dialog
                isSmall
                size="xl"
                label={`Review ${count(held, "change")}`}
                title={`Held tools of ${name}`}
              >
                {() => <HeldTools server={name} />}
              </Dialog>
            )}
            {isAdmin && !node && <Management server={server} />}
          </Group>
        </Group>
        {error && state !== "sign-in needed" && <Block>{error}</Block>}
        {warnings
          .filter((warning) => !warning.includes("toolyard mcp held"))
          .slice(0, 5)
          .map((warning) => (
            <Text key={warning} size="sm" c="var(--warn)">
              {warning}
            </Text>
          ))}
      </Stack>
    </Paper>
  );
}
