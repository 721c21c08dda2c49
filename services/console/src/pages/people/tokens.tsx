import { Checkbox, NativeSelect, Stack, Text, TextInput } from "@mantine/core";
import { type ReactNode, useContext } from "react";
import { api, bodyOf, useChange, useRead } from "../../api.ts";
import { Act, Dialog } from "../../parts/buttons.tsx";
import { type Fields, Form } from "../../parts/form.tsx";
import { Loaded, Section } from "../../parts/page.tsx";
import { Rows } from "../../parts/rows.tsx";
import { Copyable, When } from "../../parts/text.tsx";
import { MeContext, useCan } from "../../reads.ts";
import { ProfileChoice } from "./profile-choice.tsx";

const DAY_SECONDS = 86_400;
const LIVES = [
  { value: "30", label: "In 30 days" },
  { value: "90", label: "In 90 days" },
  { value: "365", label: "In a year" },
  { value: "", label: "Never" },
];
const SCOPES = {
  call: "Call tools. An AI client needs only this.",
  approve: "Decide approvals, and manage tokens and nodes.",
  admin: "Everything else.",
};

export function Tokens(): ReactNode {
  const [isPerson, isAdmin] = [useCan("approve"), useCan("admin")];
  return (
    <Section
      title="Tokens"
      action={
        (isPerson || isAdmin) && (
          <Dialog isSmall label="New token">
            {() => <NewToken />}
          </Dialog>
        )
      }
    >
      <Loaded from={useRead(["tokens"], () => api.tokens.$get())}>
        {({ tokens }) => (
          <Rows
            items={tokens}
            keyOf={({ id }) => id}
            empty="There are no tokens yet. Give each AI client its own."
            columns={{
              Label: ({ id, label }) => <b>{label ?? id}</b>,
              Owner: ({ user, service }) => (service === undefined ? user : `the service ${service}`),
              Scopes: ({ scopes }) => scopes.join(", "),
              Profile: ({ profile }) => profile,
              Expires: ({ expiresAt }) => (expiresAt ? <When at={expiresAt} /> : "never"),
            }}
            actions={({ id, label = id }) => (
              <Act
                label="Revoke"
                warning={`"${label}" stops working at once.`}
                act={() => api.tokens[":id"].$delete({ param: { id } })}
              />
            )}
          />
        )}
      </Loaded>
    </Section>
  );
}

function NewToken(): ReactNode {
  const { scopes: held } = useContext(MeContext);
  const isAdmin = held.includes("admin");
  const users =
    useRead(["users"], () => api.users.$get(), { enabled: isAdmin }).data?.users.map(({ name }) => name) ??
    [];
  const create = useChange(({ label, user, profile, days, ...ticked }: Fields) => {
    const expiresIn = days ? Number(days) * DAY_SECONDS : undefined;
    return bodyOf(
      api.tokens.$post({
        json: { label, user, profile, expiresIn, scopes: held.filter((scope) => ticked[scope]) },
      }),
    );
  });
  if (create.data) {
    return (
      <Stack>
        <Text size="sm">Copy it now. It is not shown again.</Text>
        {create.data.warnings.map((warning) => (
          <Text key={warning} size="sm" c="var(--warn)">
            {warning}
          </Text>
        ))}
        <Copyable text={create.data.token} />
      </Stack>
    );
  }
  return (
    <Form change={create} verb="Create">
      <TextInput name="label" label="Label" placeholder="Cursor on my laptop" data-autofocus />
      {isAdmin && (
        <NativeSelect name="user" label="For" data={[{ value: "", label: "Yourself" }, ...users]} />
      )}
      {isAdmin && <ProfileChoice none="Its owner's" />}
      {held.map((scope) => (
        <Checkbox
          key={scope}
          name={scope}
          label={scope}
          description={SCOPES[scope]}
          defaultChecked={scope === "call"}
        />
      ))}
      <NativeSelect name="days" label="Expires" defaultValue="90" data={LIVES} />
    </Form>
  );
}
