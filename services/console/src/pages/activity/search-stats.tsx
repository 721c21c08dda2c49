import { Group, Text } from "@mantine/core";
import type { ReactNode } from "react";
import { api, useApiQuery } from "../../api/client.ts";
import { ActionButton } from "../../components/buttons.tsx";
import { DataTable } from "../../components/data-table.tsx";
import { Loaded } from "../../components/page.tsx";

const RANK_NAMES: Record<string, string> = { lower: "Lower", missed: "Not among the results" };

/** How often a search led to a call, and where it had the tool that was called. */
export function SearchStats({ days }: { days: string }): ReactNode {
  return (
    <Loaded from={useApiQuery(["usage", "searches", days], () => api.search.stats.$get({ query: { days } }))}>
      {({ searches, followed, ranks }) => (
        <>
          <Group justify="space-between">
            <Text size="sm">
              A call followed {followed.toLocaleString()} of {searches.toLocaleString()} searches.
            </Text>
            <ActionButton
              label="Forget past searches"
              warning="Forget all that the search has learnt from everyone? These counts stay."
              action={() => api.search.forget.$post({ json: { all: true } })}
            />
          </Group>
          <DataTable
            items={followed > 0 ? ranks.map((row) => ({ ...row, id: row.rank })) : []}
            empty="No search was followed by a call in this period."
            columns={{
              "Rank of the tool that was called": ({ rank }) => RANK_NAMES[rank] ?? rank,
              Searches: (row) => row.searches.toLocaleString(),
              Share: (row) => `${Math.round((100 * row.searches) / followed)}%`,
            }}
          />
        </>
      )}
    </Loaded>
  );
}
