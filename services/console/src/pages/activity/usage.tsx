import { Button, Group, NativeSelect, SimpleGrid, Stack, TextInput } from "@mantine/core";
import { useDebouncedValue } from "@mantine/hooks";
import type { ReactNode } from "react";
import { api, queries, useApiQuery } from "../../api/client.ts";
import { useUrlParams } from "../../api/url-state.ts";
import { Loaded } from "../../components/page.tsx";
import { count } from "../../components/text.tsx";
import { Chart } from "../overview/chart.tsx";
import { CoverageNote } from "./coverage-note.tsx";
import { SearchStats } from "./search-stats.tsx";
import { UnusedTools } from "./unused-tools.tsx";
import { USAGE_PAGE_SIZE, useOffset } from "./usage-paging.ts";
import { UsageTable } from "./usage-table.tsx";

const VIEWS = {
  server: "By server",
  tool: "By tool",
  user: "By person",
  unused: "Unused tools",
  searches: "Searches",
};
const PERIODS = { "1": "Today", "7": "Last 7 days", "30": "Last 30 days", "90": "Last 90 days" };
const ORDERS = { calls: "Most calls", errors: "Most errors" };

/** The choice that the URL names, if it is one of them. */
function chosen<Choice extends string>(
  choices: Record<Choice, string>,
  given: string | undefined,
): Choice | undefined {
  return Object.keys(choices).find((choice): choice is Choice => choice === given);
}

/** These figures cost more than a page of the log, so they are read on request and not after every call. */
export function Usage(): ReactNode {
  const [params, change] = useUrlParams();
  const by = chosen(VIEWS, params.by) ?? "server";
  const days = chosen(PERIODS, params.days) ?? "7";
  const sort = chosen(ORDERS, params.sort) ?? "calls";
  const [search] = useDebouncedValue(params.search?.trim() ?? "", 250);
  const select = (name: string, label: string, choices: Record<string, string>, value: string): ReactNode => (
    <NativeSelect
      label={label}
      data={Object.entries(choices).map(([choice, text]) => ({ value: choice, label: text }))}
      value={value}
      onChange={({ target }) => change({ [name]: target.value })}
    />
  );
  return (
    <Stack>
      <Group gap="xs" align="flex-end">
        {select("by", "Show", VIEWS, by)}
        {select("days", "Period", PERIODS, days)}
        {by !== "unused" && by !== "searches" && select("sort", "Order", ORDERS, sort)}
        <TextInput
          disabled={by === "searches"}
          type="search"
          label="Name"
          placeholder="Search"
          w="10rem"
          value={params.search ?? ""}
          onChange={({ target }) => change({ search: target.value })}
        />
        <Button variant="default" onClick={() => queries.invalidateQueries({ queryKey: ["usage"] })}>
          Refresh
        </Button>
      </Group>
      {by === "unused" && <UnusedTools days={days} search={search} />}
      {by === "searches" && <SearchStats days={days} />}
      {by !== "unused" && by !== "searches" && <Calls query={{ by, days, sort, search }} />}
    </Stack>
  );
}

interface CallsQuery {
  by: Exclude<keyof typeof VIEWS, "unused" | "searches">;
  days: string;
  sort: keyof typeof ORDERS;
  search: string;
}

function Calls({ query }: { query: CallsQuery }): ReactNode {
  const { offset, buttons } = useOffset(JSON.stringify(query));
  const usage = useApiQuery(
    ["usage", "calls", query, offset],
    () => api.audit.usage.$get({ query: { ...query, offset, limit: USAGE_PAGE_SIZE } }),
    { keepsPrevious: true },
  );
  return (
    <Loaded from={usage}>
      {({ coverage, total, periods, rows, rowCount }) => {
        const chart = { summary: { total, periods, isPartial: false }, span: count(periods.length, "day") };
        return (
          <>
            <CoverageNote coverage={coverage} />
            <SimpleGrid cols={{ base: 1, sm: 3 }}>
              <Chart title="All calls" metric="calls" {...chart} />
              <Chart title="Errors" metric="errors" {...chart} />
              <Chart title="Latency, 95th percentile" metric="p95Ms" {...chart} />
            </SimpleGrid>
            <UsageTable by={query.by} rows={rows} since={coverage.since} isSearched={query.search !== ""} />
            {buttons(rowCount)}
          </>
        );
      }}
    </Loaded>
  );
}
