import { Checkbox, NativeSelect, Stack, Text, TextInput } from "@mantine/core";
import { useQuery } from "@tanstack/react-query";
import { type ReactNode, useContext } from "react";
import { api, bodyOf, useApiQuery } from "../../api/client.ts";
import { CurrentUserContext, useHasScope, useProfileNames } from "../../api/queries.ts";
import { ActionButton, DialogButton } from "../../components/buttons.tsx";
import { QueryTable } from "../../components/data-table.tsx";
import { Form, type FormValues } from "../../components/form.tsx";
import { Section } from "../../components/page.tsx";
import { usePaging } from "../../components/pager.tsx";
import { Copyable, Timestamp, Warnings } from "../../components/text.tsx";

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
  const { after, buttons } = usePaging();
  const page = useApiQuery(["people", "tokens", after], () => api.tokens.$get({ query: { after } }));
  const [canApprove, isAdmin] = [useHasScope("approve"), useHasScope("admin")];
  return (
    <Section
      title="Tokens and connected clients"
      action={
        (canApprove || isAdmin) && (
          <DialogButton isSmall label="New token">
            <NewToken />
          </DialogButton>
        )
      }
    >
      <QueryTable
        from={page}
        items={({ tokens }) => tokens}
        empty="There are none yet. An AI client appears here once you have let it in."
        columns={{
          Label: ({ id, label }) => <b>{label ?? id}</b>,
          Kind: ({ client }) => (client ? "connected client" : "token"),
          Owner: ({ user, service }) => (service === undefined ? user : `the service ${service}`),
          Scopes: ({ scopes }) => scopes.join(", "),
          Profile: ({ profile }) => profile,
          Expires: ({ expiresAt, client }) =>
            expiresAt ? (
              <>
                {client && "if unused, "}
                <Timestamp at={expiresAt} />
              </>
            ) : (
              "never"
            ),
          "Last used": ({ lastUsedAt }) => lastUsedAt && <Timestamp at={lastUsedAt} />,
        }}
        actions={({ id, label = id }) => (
          <ActionButton
            label="Revoke"
            warning={`"${label}" stops working at once.`}
            action={() => api.tokens[":id"].$delete({ param: { id } })}
          />
        )}
      />
      {buttons(page.data?.next)}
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

async function readUserNames(after?: string): Promise<string[]> {
  const { users, next } = await bodyOf(api.users.$get({ query: { limit: 1000, after } }));
  return [...users.map(({ name }) => name), ...(next ? await readUserNames(next) : [])];
}

function NewToken(): ReactNode {
  const { scopes: ownScopes } = useContext(CurrentUserContext);
  const isAdmin = ownScopes.includes("admin");
  const profiles = useProfileNames();
  const { data: users = [] } = useQuery({
    queryKey: ["people", "names"],
    queryFn: () => readUserNames(),
    enabled: isAdmin,
  });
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
      {isAdmin && (
        <NativeSelect
          name="profile"
          label="Profile"
          data={[{ value: "", label: "Its owner's" }, ...profiles]}
        />
      )}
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
