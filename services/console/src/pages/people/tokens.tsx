import { Checkbox, NativeSelect, Stack, Text, TextInput } from "@mantine/core";
import { type ReactNode, useContext } from "react";
import { api, bodyOf, useApiQuery } from "../../api/client.ts";
import { CurrentUserContext, useHasScope } from "../../api/queries.ts";
import { ActionButton, DialogButton } from "../../components/buttons.tsx";
import { QueryTable } from "../../components/data-table.tsx";
import { Form, type FormValues } from "../../components/form.tsx";
import { Section } from "../../components/page.tsx";
import { Copyable, Timestamp, Warnings } from "../../components/text.tsx";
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
  const [canApprove, isAdmin] = [useHasScope("approve"), useHasScope("admin")];
  return (
    <Section
      title="Tokens"
      action={
        (canApprove || isAdmin) && (
          <DialogButton isSmall label="New token">
            <NewToken />
          </DialogButton>
        )
      }
    >
      <QueryTable
        from={useApiQuery(["tokens"], () => api.tokens.$get())}
        items={({ tokens }) => tokens}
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
    </Section>
  );
}

type CreatedToken = { token: string; warnings: string[] };

function showToken({ token, warnings }: CreatedToken): ReactNode {
  return (
    <Stack>
      <Text size="sm">Copy it now. It is not shown again.</Text>
      <Warnings texts={warnings} />
      <Copyable text={token} />
    </Stack>
  );
}

function NewToken(): ReactNode {
  const { scopes: ownScopes } = useContext(CurrentUserContext);
  const isAdmin = ownScopes.includes("admin");
  const { data: team } = useApiQuery(["users"], () => api.users.$get(), { enabled: isAdmin });
  const users = team?.users.map(({ name }) => name) ?? [];
  function create({ label, user, profile, days, ...ticked }: FormValues): Promise<CreatedToken> {
    const expiresIn = days ? Number(days) * DAY_SECONDS : undefined;
    const scopes = ownScopes.filter((scope) => ticked[scope]);
    return bodyOf(api.tokens.$post({ json: { label, user, profile, expiresIn, scopes } }));
  }
  return (
    <Form submit={create} submitLabel="Create" showReply={showToken}>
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
