import type { ReactNode } from "react";
import { api, atVersion, nameParam } from "../../api/client.ts";
import { type Profile, useProfiles } from "../../api/queries.ts";
import { ActionButton, DialogButton } from "../../components/buttons.tsx";
import { DataTable } from "../../components/data-table.tsx";
import { Loaded, Page } from "../../components/page.tsx";
import { SearchedList } from "../../components/searched-list.tsx";
import { Muted } from "../../components/text.tsx";
import { describeRule } from "./argument-rules.tsx";
import { DeletionWarning } from "./deletion-warning.tsx";
import { ProfileEditor } from "./editor.tsx";
import { describeFilters } from "./filters.tsx";
import { summarise } from "./summarise.ts";
import { UnmatchedRules } from "./unmatched.tsx";

export function Profiles(): ReactNode {
  return (
    <Page
      title="Profiles"
      about='What people and tokens may use. A new member gets the one named "default".'
      action={
        <DialogButton label="New profile" size="xl">
          <ProfileEditor />
        </DialogButton>
      }
    >
      <Loaded from={useProfiles()}>
        {({ profiles }) => (
          <SearchedList
            label="Search by name or description"
            items={profiles}
            textsOf={({ name, description }) => [name, description]}
          >
            {(shown) => <ProfileTable profiles={shown} />}
          </SearchedList>
        )}
      </Loaded>
    </Page>
  );
}

function ProfileTable({ profiles }: { profiles: Profile[] }): ReactNode {
  return (
    <DataTable
      items={profiles}
      empty="There are no profiles yet, so members see nothing."
      columns={{
        Name: ({ name, description, unmatched }) => (
          <div>
            <b>{name}</b>
            <Muted size="xs">{description}</Muted>
            <UnmatchedRules rules={unmatched} />
          </div>
        ),
        Allows: ({ allow }) => summarise(allow) || "nothing",
        Denies: ({ deny }) => summarise(deny),
        "Needs approval": ({ approval = {} }) => summarise(Object.keys(approval)),
        Rules: ({ rules = [], filters }) =>
          summarise([...rules.map(describeRule), ...describeFilters(filters)], 2),
      }}
      actions={(profile) =>
        profile.source === "settings" ? (
          <Muted size="xs">In config.yaml</Muted>
        ) : (
          <>
            <DialogButton isSmall size="xl" label="Edit" title={`Edit ${profile.name}`}>
              <ProfileEditor profile={profile} />
            </DialogButton>
            <ActionButton
              label="Delete"
              warning={<DeletionWarning profile={profile.name} />}
              action={() =>
                api.profiles[":name"].$delete(nameParam(profile.name), atVersion(profile.version))
              }
            />
          </>
        )
      }
    />
  );
}
