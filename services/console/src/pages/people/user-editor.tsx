import { type ReactNode, useContext, useState } from "react";
import { api, type BodyOf, nameParam } from "../../api/client.ts";
import { CurrentUserContext } from "../../api/queries.ts";
import { Form } from "../../components/form.tsx";
import { Warnings } from "../../components/text.tsx";
import { ProfileChoice } from "./profile-choice.tsx";
import { RoleChoice } from "./role-choice.tsx";

export type User = BodyOf<ReturnType<typeof api.users.$get>>["users"][number];

const DEMOTION =
  "This is you. As a member you can no longer manage servers, profiles or people, and only another admin can undo that.";

export function UserEditor({ user }: { user: User }): ReactNode {
  const held = [user.profile ?? []].flat();
  const [profile, setProfile] = useState(held);
  const [role, setRole] = useState(user.role);
  const demotesSelf = useContext(CurrentUserContext).name === user.name && role === "member";
  const warnings = [
    ...(demotesSelf ? [DEMOTION] : []),
    ...(role === "member" && profile.length === 0 ? ["A member with no profile sees no tools."] : []),
  ];
  return (
    <Form
      submit={() => api.users[":name"].$patch({ ...nameParam(user.name), json: { role, profile } })}
      submitLabel={demotesSelf ? "Make me a member" : "Save"}
      summary={
        <div role="status">
          <Warnings texts={warnings} />
        </div>
      }
    >
      <RoleChoice value={role} onChange={setRole} />
      <ProfileChoice held={held} value={profile} onChange={setProfile} />
    </Form>
  );
}
