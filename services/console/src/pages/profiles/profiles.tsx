import { Text } from "@mantine/core";
import type { ReactNode } from "react";
import { api, named } from "../../api.ts";
import { Act, Dialog } from "../../parts/buttons.tsx";
import { Loaded, Page } from "../../parts/page.tsx";
import { Rows } from "../../parts/rows.tsx";
import { useProfiles } from "../../reads.ts";
import { ProfileEditor } from "./editor.tsx";

const SHOWN = 4;

export function Profiles(): ReactNode {
  return (
    <Page
      title="Profiles"
      about='What people and tokens may use. A new member gets the one named "default".'
      action={
        <Dialog label="New profile" size="xl">
          {(close) => <ProfileEditor onDone={close} />}
        </Dialog>
      }
    >
      <Loaded from={useProfiles()}>
        {({ profiles }) => (
          <Rows
            items={profiles}
            keyOf={({ name }) => name}
            empty="There are no profiles yet, so members see nothing."
            columns={{
              Name: ({ name, description }) => (
                <div>
                  <b>{name}</b>
                  <Text size="xs" c="dimmed">
                    {description}
                  </Text>
                </div>
              ),
              Allows: ({ allow }) => brief(allow) || "nothing",
              Denies: ({ deny }) => brief(deny),
              "Needs approval": ({ approval = {} }) => brief(Object.keys(approval)),
            }}
            actions={(profile) =>
              profile.source === "settings" ? (
                <Text size="xs" c="dimmed">
                  In config.yaml
                </Text>
              ) : (
                <>
                  <Dialog isSmall size="xl" label="Edit" title={`Edit ${profile.name}`}>
                    {(close) => <ProfileEditor profile={profile} onDone={close} />}
                  </Dialog>
                  <Act
                    label="Delete"
                    warning={`Whoever is bound to "${profile.name}" will see nothing.`}
                    act={() => api.profiles[":name"].$delete(named(profile.name))}
                  />
                </>
              )
            }
          />
        )}
      </Loaded>
    </Page>
  );
}

function brief(patterns: string[]): string {
  return (
    patterns.slice(0, SHOWN).join(", ") +
    (patterns.length > SHOWN ? ` and ${patterns.length - SHOWN} more` : "")
  );
}
