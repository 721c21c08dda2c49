import { NativeSelect, TextInput } from "@mantine/core";
import { type ReactNode, useState } from "react";
import { api, type BodyOf, nameParam, useApiQuery } from "../../api/client.ts";
import { ActionButton, DialogButton } from "../../components/buttons.tsx";
import { QueryTable } from "../../components/data-table.tsx";
import { Form, type FormValues } from "../../components/form.tsx";
import { Section } from "../../components/page.tsx";
import { usePaging } from "../../components/pager.tsx";
import { AccessCheck } from "./access-check.tsx";
import { Invitation } from "./invitation.tsx";
import { ProfileChoice } from "./profile-choice.tsx";

type User = BodyOf<ReturnType<typeof api.users.$get>>["users"][number];

export function Users(): ReactNode {
  const { after, buttons } = usePaging();
  const page = useApiQuery(["people", "users", after], () => api.users.$get({ query: { after } }));
  return (
    <Section
      title="People"
      action={
        <DialogButton isSmall label="Add a person">
          <UserForm />
        </DialogButton>
      }
    >
      <QueryTable
        from={page}
        items={({ users }) => users}
        empty="There is nobody but you. Add a teammate, and then invite them."
        columns={{
          Name: ({ name }) => <b>{name}</b>,
          Role: ({ role, disabled, shutOut }) =>
            [role, disabled ? "disabled" : shutOut].filter(Boolean).join(", "),
          Profiles: ({ role, profile = [] }) =>
            [profile].flat().join(", ") ||
            (role === "admin" ? "none: sees everything" : "none: sees nothing"),
          From: ({ source }) => (source === "oidc" ? "the identity provider" : "Toolyard"),
        }}
        actions={(user) => (
          <>
            <DialogButton isSmall label="Check access" title={`What ${user.name} may call`}>
              <AccessCheck user={user.name} />
            </DialogButton>
            {user.source === "api" && (
              <DialogButton isSmall label="Edit" title={`Edit ${user.name}`}>
                <UserForm user={user} />
              </DialogButton>
            )}
            {user.source === "api" && !user.disabled && (
              <DialogButton isSmall label="Invite" title={`Invite ${user.name}`}>
                <Invitation user={user.name} />
              </DialogButton>
            )}
            {user.disabled ? (
              <ActionButton
                label="Enable"
                action={() => api.users[":name"].enable.$post(nameParam(user.name))}
              />
            ) : (
              <ActionButton
                label="Disable"
                warning={`Shut ${user.name} out, and end their jobs and connections?`}
                action={() => api.users[":name"].disable.$post(nameParam(user.name))}
              />
            )}
            <ActionButton
              label="Remove"
              warning={`Remove ${user.name}, with their tokens, secrets, sign-ins and nodes?`}
              action={() => api.users[":name"].$delete(nameParam(user.name))}
            />
          </>
        )}
      />
      {buttons(page.data?.next)}
    </Section>
  );
}

function UserForm({ user }: { user?: User }): ReactNode {
  const held = [user?.profile ?? []].flat();
  const [profile, setProfile] = useState(held);
  function save({ name = "", role: chosen }: FormValues): Promise<unknown> {
    const role = chosen === "admin" ? chosen : "member";
    if (!user)
      return api.users.$post({ json: { name, role, profile: profile.length > 0 ? profile : undefined } });
    return api.users[":name"].$patch({ ...nameParam(user.name), json: { role, profile } });
  }
  return (
    <Form submit={save} submitLabel="Save">
      {!user && <TextInput name="name" label="Name" required data-autofocus />}
      <NativeSelect
        name="role"
        label="Role"
        description="An admin can add servers, which is running code."
        defaultValue={user?.role}
        data={["member", "admin"]}
      />
      <ProfileChoice
        held={held}
        value={profile}
        onChange={setProfile}
        description={`What they allow adds up, and any denial wins.${user ? "" : ' With none, a member gets "default".'}`}
      />
    </Form>
  );
}
