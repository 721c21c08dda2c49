import { PasswordInput, TextInput } from "@mantine/core";
import type { ReactNode } from "react";
import { api, named, useChange, useRead } from "../../api.ts";
import { Act, Dialog } from "../../parts/buttons.tsx";
import { type Fields, Form } from "../../parts/form.tsx";
import { Loaded, Section } from "../../parts/page.tsx";
import { Rows } from "../../parts/rows.tsx";
import { When } from "../../parts/text.tsx";

const route = api.secrets[":name"];

export function Secrets(): ReactNode {
  return (
    <Section
      title="Your secrets"
      about="Your own keys, for the servers that ask for them. A value is never shown."
      action={
        <Dialog isSmall label="Set a secret">
          {(close) => <SetSecret onDone={close} />}
        </Dialog>
      }
    >
      <Loaded from={useRead(["secrets"], () => api.secrets.$get())}>
        {({ secrets }) => (
          <Rows
            items={secrets}
            keyOf={({ name }) => name}
            empty="You have set none."
            columns={{ Name: ({ name }) => <b>{name}</b>, Set: ({ setAt }) => <When at={setAt} /> }}
            actions={({ name }) => (
              <Act
                label="Remove"
                warning={`Servers that need your ${name} will stop working for you.`}
                act={() => route.$delete(named(name))}
              />
            )}
          />
        )}
      </Loaded>
    </Section>
  );
}

function SetSecret({ onDone }: { onDone(): void }): ReactNode {
  const change = useChange(
    ({ name = "", value = "" }: Fields) => route.$put({ ...named(name), json: { value } }),
    onDone,
  );
  return (
    <Form change={change} verb="Save">
      <TextInput name="name" label="Name" placeholder="GITHUB_TOKEN" required data-autofocus />
      <PasswordInput name="value" label="Value" autoComplete="off" required />
    </Form>
  );
}
