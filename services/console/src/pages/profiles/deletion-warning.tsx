import type { ReactNode } from "react";
import { api, useApiQuery } from "../../api/client.ts";
import { Loaded } from "../../components/page.tsx";
import { summarise } from "./summarise.ts";

/** Names the people who would lose all their tools with a profile. */
export function DeletionWarning({ profile }: { profile: string }): ReactNode {
  const holders = useApiQuery(["people", "holders", profile], () =>
    api.users.$get({ query: { profile, limit: 1000 } }),
  );
  return (
    <Loaded from={holders}>
      {({ users }) => {
        const names = summarise(
          users.map(({ name }) => name),
          8,
        );
        return names
          ? `${names} will see no tools at all, until you take "${profile}" off them. Nor will a token that is bound to it.`
          : `No person has "${profile}". A token that is bound to it will see no tools.`;
      }}
    </Loaded>
  );
}
