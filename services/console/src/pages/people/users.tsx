import { NativeSelect, TextInput } from "@mantine/core";
import type { ReactNode } from "react";
import { api, type BodyOf, named, useChange, useRead } from "../../api.ts";
import { Act, Dialog } from "../../parts/buttons.tsx";
import { type Fields, Form } from "../../parts/form.tsx";
import { Loaded, Section } from "../../parts/page.tsx";
import { Rows } from "../../parts/rows.tsx";
import { ProfileChoice } from "./profile-choice.tsx";

type User = BodyOf<ReturnType<typeof api.users.$get>>["users"][number];

export function Users(): ReactNode {
  return (
    <Section
      title="People"
      action={
        <Dialog isSmall label="Add a person">
          {(close) => <UserForm onDone={close} />}
        </Dialog>
      }
    >
      <Loaded from={useRead(["users"], () => api.users.$get())}>
        {({ users }) => (
          <Rows
            items={users}
            keyOf={({ name }) => name}
            empty="There is nobody but you. Add a teammate, and then make them a token."
            columns={{
              Name: ({ name }) => <b>{name}</b>,
              Role: ({ role }) => role,
              Profile: ({ role, profile }) =>
                profile ?? (role === "admin" ? "none: sees everything" : "none: sees nothing"),
              From: ({ source }) => (source === "oidc" ? "the identity provider" : "Toolyard"),
            }}
            actions={(user) => (
              <>
                {user.source === "api" && (
                  <Dialog isSmall label="Edit" title={`Edit ${user.name}`}>
                    {(close) => <UserForm user={user} onDone={close} />}
                  </Dialog>
                )}
                <Act
                  label="Remove"
                  warning={`Remove ${user.name}, with their tokens, secrets, sign-ins and nodes?`}
                  act={() => api.users[":name"].$delete(named(user.name))}
                />
              </>
            )}
          />
        )}
      </Loaded>
    </Section>
  );
}

function UserForm({ user, onDone }: { user?: User; onDone(): void }): ReactNode {
  const change = useChange(async ({ name = "", role: chosen, profile }: Fields): Promise<unknown> => {
    const role = chosen === "admin" ? chosen : "member";
    if (user)
      return api.users[":name"].$patch({ ...named(user.name), json: { role, profile: profile ?? null } });
    return api.users.$post({ json: { name, role, profile } });
  }, onDone);
  return (
    <Form change={change} verb="Save">
      {!user && <TextInput name="name" label="Name" required data-autofocus />}
      <NativeSelect
        name="role"
        label="Role"
        description="An admin can add servers, which is running code."
        defaultValue={user?.role}
        data={["member", "admin"]}
      />
      <ProfileChoice current={user?.profile} none={user ? "None" : "The default"} />
    </Form>
  );
}
