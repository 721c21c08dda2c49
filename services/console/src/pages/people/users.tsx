import { NativeSelect, TextInput } from "@mantine/core";
import type { ReactNode } from "react";
import { api, type BodyOf, nameParam, useApiMutation, useApiQuery } from "../../api/client.ts";
import { ActionButton, DialogButton } from "../../components/buttons.tsx";
import { DataTable } from "../../components/data-table.tsx";
import { Form, type FormValues } from "../../components/form.tsx";
import { Loaded, Section } from "../../components/page.tsx";
import { ProfileChoice } from "./profile-choice.tsx";

type User = BodyOf<ReturnType<typeof api.users.$get>>["users"][number];

export function Users(): ReactNode {
  return (
    <Section
      title="People"
      action={
        <DialogButton isSmall label="Add a person">
          {(close) => <UserForm onDone={close} />}
        </DialogButton>
      }
    >
      <Loaded from={useApiQuery(["users"], () => api.users.$get())}>
        {({ users }) => (
          <DataTable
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
                  <DialogButton isSmall label="Edit" title={`Edit ${user.name}`}>
                    {(close) => <UserForm user={user} onDone={close} />}
                  </DialogButton>
                )}
                <ActionButton
                  label="Remove"
                  warning={`Remove ${user.name}, with their tokens, secrets, sign-ins and nodes?`}
                  action={() => api.users[":name"].$delete(nameParam(user.name))}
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
  const change = useApiMutation(
    async ({ name = "", role: chosen, profile }: FormValues): Promise<unknown> => {
      const role = chosen === "admin" ? chosen : "member";
      if (user)
        return api.users[":name"].$patch({
          ...nameParam(user.name),
          json: { role, profile: profile ?? null },
        });
      return api.users.$post({ json: { name, role, profile } });
    },
    onDone,
  );
  return (
    <Form change={change} submitLabel="Save">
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
