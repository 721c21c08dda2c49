import { type ReactNode, useContext } from "react";
import { api, nameParam, useApiQuery } from "../../api/client.ts";
import { CurrentUserContext, useProfiles } from "../../api/queries.ts";
import { ActionButton, DialogButton } from "../../components/buttons.tsx";
import { QueryTable } from "../../components/data-table.tsx";
import { Section } from "../../components/page.tsx";
import { SearchBox } from "../../components/search-box.tsx";
import { Warnings } from "../../components/text.tsx";
import { AccessCheck } from "./access-check.tsx";
import { Invitation } from "./invitation.tsx";
import { NewPerson } from "./new-person.tsx";
import { useSearchedPages } from "./searched-pages.ts";
import { type User, UserEditor } from "./user-editor.tsx";

export function Users(): ReactNode {
  const me = useContext(CurrentUserContext);
  const { query, buttons } = useSearchedPages("q");
  const page = useApiQuery(["people", "users", query], () => api.users.$get({ query }), {
    keepsPrevious: true,
  });
  return (
    <Section
      title="People"
      action={
        <DialogButton isSmall label="Add a person">
          <NewPerson />
        </DialogButton>
      }
    >
      <SearchBox label="Search by name" />
      <QueryTable
        from={page}
        items={({ users }) => users}
        empty={
          query.q ? "Nobody matches that." : "There is nobody but you. Add a person to get a link for them."
        }
        columns={{
          Name: ({ name }) => <b>{name}</b>,
          Role: ({ role, disabled, shutOut }) =>
            [role, disabled ? "disabled" : shutOut].filter(Boolean).join(", "),
          Profiles: (user) => <HeldProfiles user={user} />,
          From: ({ source }) => (source === "oidc" ? "the identity provider" : "Toolyard"),
        }}
        actions={(user) => (
          <>
            <DialogButton isSmall label="Check access" title={`What ${user.name} may call`}>
              <AccessCheck user={user.name} />
            </DialogButton>
            {user.source === "api" && (
              <DialogButton isSmall label="Edit" title={`Edit ${user.name}`}>
                <UserEditor user={user} />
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
              user.name !== me.name && (
                <ActionButton
                  label="Disable"
                  warning={`Shut ${user.name} out, and end their jobs and connections?`}
                  action={() => api.users[":name"].disable.$post(nameParam(user.name))}
                />
              )
            )}
            <ActionButton
              label="Remove"
              warning={
                user.name === me.name
                  ? "Remove yourself, with your tokens, secrets, sign-ins, personal folders and nodes? You are signed out at once."
                  : `Remove ${user.name}, with their tokens, secrets, sign-ins, personal folders and nodes?`
              }
              action={() => api.users[":name"].$delete(nameParam(user.name))}
            />
          </>
        )}
      />
      {buttons(page.data?.next)}
    </Section>
  );
}

/** A member with no profile, and anyone with a profile that has been deleted, sees nothing. */
function HeldProfiles({ user: { role, profile = [] } }: { user: User }): ReactNode {
  const existing = useProfiles().data?.profiles;
  const held = [profile].flat();
  if (held.length === 0) return role === "admin" ? "none: sees everything" : "none: sees nothing";
  const deleted = held.filter((name) => existing?.every((other) => other.name !== name));
  if (deleted.length === 0) return held.join(", ");
  return (
    <Warnings
      texts={[`Sees nothing, as ${deleted.join(" and ")} ${deleted.length > 1 ? "were" : "was"} deleted`]}
    />
  );
}
