import { Checkbox, NativeSelect, Stack, Text, TextInput } from "@mantine/core";
import { useQuery } from "@tanstack/react-query";
import { type ReactNode, useContext } from "react";
import { api, bodyOf } from "../../api/client.ts";
import { CurrentUserContext, useProfileNames } from "../../api/queries.ts";
import { Form, type FormValues } from "../../components/form.tsx";
import { Copyable, Timestamp } from "../../components/text.tsx";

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

type CreatedToken = { token: string };

function showToken({ token }: CreatedToken): ReactNode {
  return (
    <Stack>
      <Text size="sm">Copy it now. It is not shown again.</Text>
      <Copyable text={token} />
    </Stack>
  );
}

async function readUserNames(after?: string): Promise<string[]> {
  const { users, next } = await bodyOf(api.users.$get({ query: { limit: 1000, after } }));
  return [...users.map(({ name }) => name), ...(next ? await readUserNames(next) : [])];
}

export function NewToken(): ReactNode {
  const { scopes: ownScopes, latestExpiry } = useContext(CurrentUserContext);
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
      <ExpiryChoice latest={latestExpiry} />
    </Form>
  );
}

/** Offers only the times that the gateway would grant. */
function ExpiryChoice({ latest }: { latest: string | undefined }): ReactNode {
  if (!latest) return <NativeSelect name="days" label="Expires" defaultValue="90" data={EXPIRY_OPTIONS} />;
  const daysLeft = (Date.parse(latest) - Date.now()) / 1000 / DAY_SECONDS;
  const sooner = EXPIRY_OPTIONS.filter(({ value }) => value && Number(value) < daysLeft);
  return (
    <NativeSelect
      name="days"
      label="Expires"
      description={
        <>
          It cannot outlast the token that you signed in with, which expires at <Timestamp at={latest} />.
        </>
      }
      defaultValue={daysLeft > 90 ? "90" : ""}
      data={[...sooner, { value: "", label: "When your own token does" }]}
    />
  );
}
