import { Checkbox, TextInput } from "@mantine/core";
import { type ReactNode, useRef, useState } from "react";
import { api, atVersion, nameParam } from "../../api/client.ts";
import { useProfiles } from "../../api/queries.ts";
import { Form, type FormValues } from "../../components/form.tsx";
import { Muted } from "../../components/text.tsx";
import { invite, type Link, showLink } from "./invitation.tsx";
import { ProfileChoice } from "./profile-choice.tsx";
import { type Role, RoleChoice } from "./role-choice.tsx";

/** Adds a person, and gives the link that signs them in. */
export function NewPerson(): ReactNode {
  const profiles = useProfiles().data?.profiles;
  const [role, setRole] = useState<Role>("member");
  const [chosen, setChosen] = useState<string[]>([]);
  // If only the link fails, submitting again must not add the person again.
  const added = useRef<string>(undefined);
  async function add({ name = "", makesDefault }: FormValues): Promise<Link> {
    if (makesDefault)
      await api.profiles[":name"].$put(
        { ...nameParam("default"), json: { allow: ["*"] } },
        atVersion(undefined),
      );
    if (added.current !== name)
      await api.users.$post({ json: { name, role, profile: chosen.length > 0 ? chosen : undefined } });
    added.current = name;
    return invite(name);
  }
  const lacksProfile = role === "member" && chosen.length === 0;
  const hasDefault = profiles?.some(({ name }) => name === "default");
  return (
    <Form submit={add} submitLabel="Add and invite" showReply={showLink}>
      <TextInput name="name" label="Name" required data-autofocus />
      <RoleChoice value={role} onChange={setRole} />
      <ProfileChoice held={[]} value={chosen} onChange={setChosen} />
      {lacksProfile && (
        <Muted>
          {hasDefault
            ? 'With none ticked, they get "default".'
            : "A member sees no tools until they have a profile."}
        </Muted>
      )}
      {lacksProfile && profiles?.length === 0 && (
        <Checkbox
          name="makesDefault"
          label="Let new members use every server"
          description='This makes the profile "default", which you can narrow later.'
        />
      )}
    </Form>
  );
}
