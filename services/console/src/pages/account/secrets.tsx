import { TextInput } from "@mantine/core";
import type { ReactNode } from "react";
import { api, nameParam, useApiQuery } from "../../api/client.ts";
import { ActionButton, DialogButton } from "../../components/buttons.tsx";
import { QueryTable } from "../../components/data-table.tsx";
import { Form, type FormValues } from "../../components/form.tsx";
import { Section } from "../../components/page.tsx";
import { SecretInput } from "../../components/secret-input.tsx";
import { Timestamp } from "../../components/text.tsx";

const route = api.secrets[":name"];

function setSecret({ name = "", value = "" }: FormValues): Promise<unknown> {
  return route.$put({ ...nameParam(name), json: { value } });
}

export function Secrets(): ReactNode {
  return (
    <Section
      title="Secrets"
      about="Your own keys, for the servers that ask for them. A value is never shown."
      action={
        <DialogButton isSmall label="Set a secret">
          <Form submit={setSecret} submitLabel="Save">
            <TextInput name="name" label="Name" placeholder="GITHUB_TOKEN" required data-autofocus />
            <SecretInput name="value" label="Value" />
          </Form>
        </DialogButton>
      }
    >
      <QueryTable
        from={useApiQuery(["secrets"], () => api.secrets.$get())}
        items={({ secrets }) => secrets}
        empty="You have set none."
        columns={{ Name: ({ name }) => <b>{name}</b>, Set: ({ setAt }) => <Timestamp at={setAt} /> }}
        actions={({ name }) => (
          <>
            <DialogButton isSmall label="Change" title={`Change your ${name}`}>
              <Form submit={({ value }) => setSecret({ name, value })} submitLabel="Save">
                <SecretInput name="value" label="New value" data-autofocus />
              </Form>
            </DialogButton>
            <ActionButton
              label="Remove"
              warning={`Servers that need your ${name} will stop working for you.`}
              action={() => route.$delete(nameParam(name))}
            />
          </>
        )}
      />
    </Section>
  );
}
