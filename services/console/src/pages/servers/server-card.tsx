import { Button, CopyButton, Group, Paper, Stack, Text, Textarea, Title } from "@mantine/core";
import type { ServerStatus, SignInStatus } from "@toolyard/gateway";
import type { ReactNode } from "react";
import { api, bodyOf, named, useChange } from "../../api.ts";
import { type JsonObject, objectOf, pretty } from "../../json.ts";
import { Act, Dialog } from "../../parts/buttons.tsx";
import { type Fields, Form } from "../../parts/form.tsx";
import { Block, count, Status } from "../../parts/text.tsx";
import { useCan } from "../../reads.ts";
import { HeldTools } from "./held.tsx";
import { parseConfig } from "./pasted.ts";

const route = api.servers[":name"];
const save = (name: string, definition: JsonObject): Promise<unknown> =>
  route.$put({ ...named(name), json: { definition } });

export function ServerCard({ server, signIn }: { server: ServerStatus; signIn?: SignInStatus }): ReactNode {
  const { name, state, error, warnings, description, node, transport, isolation, tools, held } = server;
  const isAdmin = useCan("admin");
  const facts = [
    node ? `${node} node` : transport,
    !node && isolation,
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

function Management({ server: { name, state, definition } }: { server: ServerStatus }): ReactNode {
  const { disabled: _disabled, enabled: _enabled, ...switchedOn } = objectOf(definition);
  const isOff = state === "disabled";
  return (
    <>
      {state === "down" && <Act label="Retry" act={() => route.refresh.$post(named(name))} />}
      <Dialog isSmall label="Edit" title={`Edit ${name}`}>
        {(close) => <Edit name={name} definition={definition} onDone={close} />}
      </Dialog>
      <CopyButton value={pretty({ mcpServers: { [name]: definition } })}>
        {({ copied, copy }) => (
          <Button variant="default" size="xs" onClick={copy}>
            {copied ? "Copied" : "Copy"}
          </Button>
        )}
      </CopyButton>
      <Act
        label={isOff ? "Enable" : "Disable"}
        act={() => save(name, isOff ? switchedOn : { ...switchedOn, disabled: true })}
      />
      <Act
        label="Delete"
        warning={`Delete "${name}", with the secrets in its entry? Its tools go for everyone.`}
        act={() => route.$delete(named(name))}
      />
    </>
  );
}

function Edit({
  name,
  definition,
  onDone,
}: {
  name: string;
  definition: unknown;
  onDone(): void;
}): ReactNode {
  const change = useChange(async ({ json = "" }: Fields) => save(name, parseConfig(json)), onDone);
  return (
    <Form change={change} verb="Save">
      <Textarea
        name="json"
        label="Its entry in mcp.json"
        description="A value that is left as ******** stays as it is saved."
        defaultValue={pretty(definition)}
        rows={14}
        resize="vertical"
        spellCheck={false}
        styles={{ input: { fontFamily: "monospace" } }}
      />
    </Form>
  );
}
