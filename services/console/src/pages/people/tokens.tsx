import { Checkbox, NativeSelect, Stack, Text, TextInput } from "@mantine/core";
import { type ReactNode, useContext } from "react";
import { api, bodyOf, useApiMutation, useApiQuery } from "../../api/client.ts";
import { CurrentUserContext, useHasScope } from "../../api/queries.ts";
import { ActionButton, DialogButton } from "../../components/buttons.tsx";
import { DataTable } from "../../components/data-table.tsx";
import { Form, type FormValues } from "../../components/form.tsx";
import { Loaded, Section } from "../../components/page.tsx";
import { Copyable, Timestamp } from "../../components/text.tsx";
import { ProfileChoice } from "./profile-choice.tsx";

const DAY_SECONDS = 86_400;
const EXPIRY_OPTIONS = [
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
  const [isPerson, isAdmin] = [useHasScope("approve"), useHasScope("admin")];
  return (
    <Section
      title="Tokens"
      action={
        (isPerson || isAdmin) && (
          <DialogButton isSmall label="New token">
            {() => <NewToken />}
          </DialogButton>
        )
      }
    >
      <Loaded from={useApiQuery(["tokens"], () => api.tokens.$get())}>
        {({ tokens }) => (
          <DataTable
            items={tokens}
            keyOf={({ id }) => id}
            empty="There are no tokens yet. Give each AI client its own."
            columns={{
              Label: ({ id, label }) => <b>{label ?? id}</b>,
              Owner: ({ user, service }) => (service === undefined ? user : `the service ${service}`),
              Scopes: ({ scopes }) => scopes.join(", "),
              Profile: ({ profile }) => profile,
              Expires: ({ expiresAt }) => (expiresAt ? <Timestamp at={expiresAt} /> : "never"),
            }}
            actions={({ id, label = id }) => (
              <ActionButton
                label="Revoke"
                warning={`"${label}" stops working at once.`}
                action={() => api.tokens[":id"].$delete({ param: { id } })}
              />
            )}
          />
        )}
      </Loaded>
    </Section>
  );
}

function NewToken(): ReactNode {
  const { scopes: ownScopes } = useContext(CurrentUserContext);
  const isAdmin = ownScopes.includes("admin");
  const users =
    useApiQuery(["users"], () => api.users.$get(), { enabled: isAdmin }).data?.users.map(
      ({ name }) => name,
    ) ?? [];
  const create = useApiMutation(({ label, user, profile, days, ...ticked }: FormValues) => {
    const expiresIn = days ? Number(days) * DAY_SECONDS : undefined;
    return bodyOf(
      api.tokens.$post({
        json: { label, user, profile, expiresIn, scopes: ownScopes.filter((scope) => ticked[scope]) },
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
    <Form change={create} submitLabel="Create">
      <TextInput name="label" label="Label" placeholder="Cursor on my laptop" data-autofocus />
      {isAdmin && (
        <NativeSelect name="user" label="For" data={[{ value: "", label: "Yourself" }, ...users]} />
      )}
      {isAdmin && <ProfileChoice none="Its owner's" />}
      {ownScopes.map((scope) => (
        <Checkbox
          key={scope}
          name={scope}
          label={scope}
          description={SCOPES[scope]}
          defaultChecked={scope === "call"}
        />
      ))}
      <NativeSelect name="days" label="Expires" defaultValue="90" data={EXPIRY_OPTIONS} />
    </Form>
  );
}
